package simulation_test

import (
	"flag"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/casa-sdk/casa-go/internal/simulation"
)

var (
	first     = flag.Uint64("first", 0, "the first seed")
	schedules = flag.Uint64("schedules", 2000, "how many seeds to run")
	theme     = flag.String("theme", "", "skip the seeds whose theme does not have this in its name")
	traces    = flag.Int("traces", 3, "how many kinds of failure to print a trace of")
)

// failureGroup is the schedules of one theme that broke one rule.
type failureGroup struct {
	count int
	// These describe the schedule with the shortest trace.
	seed          uint64
	detail, trace string
}

// tracesCompared bounds the time that goes into looking for a short trace.
const tracesCompared = 30

func TestSchedules(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(800)) // A schedule leaves only garbage, so collect it less often.
	groups, ran, failed := map[string]*failureGroup{}, 0, 0
	for seed := *first; seed < *first+*schedules; seed++ {
		if !strings.Contains(simulation.Theme(seed), *theme) {
			continue
		}
		result := simulation.Run(t, seed)
		ran++
		if len(result.Findings) > 0 {
			failed++
			tally(groups, seed, result)
			if flag.Lookup("test.failfast").Value.String() == "true" {
				break
			}
		}
	}

	t.Logf("%d schedules ran, and %d failed", ran, failed)
	for i, name := range slices.Sorted(maps.Keys(groups)) {
		group := groups[name]
		t.Errorf("%d times: %s\nreplay with -first %d -schedules 1: %s",
			group.count, name, group.seed, group.detail)
		if i < *traces {
			t.Log("\n" + group.trace)
		}
	}
}

func tally(groups map[string]*failureGroup, seed uint64, result simulation.Result) {
	counted := map[string]bool{}
	for _, finding := range result.Findings {
		name := fmt.Sprintf("%s (%s)", finding.Rule, simulation.Theme(seed))
		if counted[name] {
			continue
		}
		counted[name] = true
		if groups[name] == nil {
			groups[name] = &failureGroup{}
		}
		group := groups[name]
		group.count++
		if group.count > tracesCompared {
			continue
		}
		trace := result.Trace.String()
		if group.trace == "" || len(trace) < len(group.trace) {
			group.seed, group.detail, group.trace = seed, finding.Detail, trace
		}
	}
}

func TestSeedsReplay(t *testing.T) {
	const seeds = 200
	var differ []uint64
	for seed := range uint64(seeds) {
		once, again := simulation.Run(t, seed), simulation.Run(t, seed)
		if !slices.Equal(events(once), events(again)) {
			differ = append(differ, seed)
		}
	}
	t.Logf("%d of %d seeds gave two traces", len(differ), seeds)
	// No seed controls the order of the SDK's timers that fire at one instant, as a renewal and a Retry-After can.
	assert.Less(t, len(differ), seeds/5, "these seeds gave two traces: %v", differ)
}

// events returns a trace's lines in an order that does not depend on which goroutine ran first within an instant.
func events(result simulation.Result) []string {
	return slices.Sorted(strings.Lines(result.Trace.String()))
}

package casa

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/words"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// WithDryRun makes a client that adds each write to plan and sends none, not
// even a stop of the water. Reads go to Casa. The store is read and never changed.
//
// A write's [Result] has Planned true. A new record gets a placeholder for its id. Later
// writes of the dry run can use that id, and a real client rejects it.
//
// Writes with an idempotency key and [Ensure] plan exactly what a real run would send, as long
// as Casa would refuse none of it. Clients that share a store can share a plan. Use a new plan
// and a new client for each dry run.
func WithDryRun(plan *Plan) Option { return func(c *config) { c.dryRun, c.plan = true, plan } }

// Plan is the writes of a dry run. The zero value is ready to use, and is safe for concurrent use.
type Plan struct {
	changes ledger.Changes

	mu     sync.Mutex
	writes []PlannedWrite

	// The client's rate limit, for the estimate of how long a real run takes.
	callsPerPeriod int
	period         time.Duration
}

// PlannedWrite is a write that a dry run did not send.
type PlannedWrite struct {
	Tool    string
	Key     string // the key given to [WithIdempotencyKey] or [Ensure], if any
	Home    string // empty if the write names no home
	Args    json.RawMessage
	Files   []Attachment
	Summary string // one line for a person, with its texts quoted and shortened
}

// Writes returns the planned writes, in order.
func (p *Plan) Writes() []PlannedWrite {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.writes)
}

// String returns the plan for a person: a line for each write, the totals, and how long the rate limits will take.
func (p *Plan) String() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.writes) == 0 {
		return "Nothing would be written."
	}
	var text strings.Builder
	totals := map[string]int{}
	for _, write := range p.writes {
		text.WriteString(write.Summary)
		if write.Key != "" {
			text.WriteString(" (key " + words.Quote(write.Key) + ")")
		}
		text.WriteString("\n")
		totals[title(write.Tool)]++
	}
	fmt.Fprintf(&text, "\nWrites in all: %d\n", len(p.writes))
	for _, kind := range slices.Sorted(maps.Keys(totals)) {
		fmt.Fprintf(&text, "  %s: %d\n", kind, totals[kind])
	}

	// Memory suggestions have a lower limit of their own, and count as calls too.
	minutes := max(
		minutesUnderLimit(len(p.writes), p.callsPerPeriod, p.period),
		minutesUnderLimit(totals[spec.Suggest.Title], spec.SuggestionsPerMinute, time.Minute),
	)
	if minutes == 0 {
		return text.String() + "They fit in the rate limit without a wait."
	}
	return text.String() + fmt.Sprintf("Under the rate limit they will take about %.0f min.", max(minutes, 1))
}

// minutesUnderLimit estimates how long that many calls take. It returns zero if none of them has to wait.
func minutesUnderLimit(calls, limit int, per time.Duration) float64 {
	if calls <= limit {
		return 0
	}
	return float64(calls) / float64(limit) * per.Minutes()
}

func (p *Plan) add(write PlannedWrite) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.writes = append(p.writes, write)
}

// begin notes a new client's rate limit. It returns a view of store that keeps all changes in the plan's memory.
func (p *Plan) begin(store Store, cfg config) Store {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.callsPerPeriod, p.period = spec.CallsPerMinute, time.Minute
	if cfg.paced {
		p.callsPerPeriod, p.period = cfg.callsPerPeriod, cfg.period
	}
	return p.changes.Over(store)
}

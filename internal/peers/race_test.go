package peers

import (
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// entrant is one way to do the work that a benchmark compares.
type entrant struct {
	name string
	do   func() error
}

// race runs the entrants in turn, so that noise on the machine affects them all alike.
// In one turn, each of `parallel` goroutines makes `calls` calls in a row. It reports each
// entrant's median time and allocation for one round of `parallel` simultaneous calls.
func race(b *testing.B, calls, parallel int, entrants []entrant) {
	turn := func(e entrant) (micros, kib float64) {
		var before, after runtime.MemStats
		runtime.GC() // so that no entrant pays for another's garbage
		runtime.ReadMemStats(&before)
		began := time.Now()
		var all sync.WaitGroup
		for range parallel {
			all.Go(func() {
				for range calls {
					assert.NoError(b, e.do(), e.name)
				}
			})
		}
		all.Wait()
		took := time.Since(began)
		runtime.ReadMemStats(&after)
		allocated := float64(after.TotalAlloc - before.TotalAlloc)
		return took.Seconds() * 1e6 / float64(calls), allocated / 1024 / float64(calls)
	}
	for _, e := range entrants {
		turn(e) // to warm up
	}
	times, allocs := make([][]float64, len(entrants)), make([][]float64, len(entrants))
	for b.Loop() {
		for i, e := range entrants {
			micros, kib := turn(e)
			times[i] = append(times[i], micros)
			allocs[i] = append(allocs[i], kib)
		}
	}
	b.ReportMetric(0, "ns/op")
	for i, e := range entrants {
		b.ReportMetric(median(times[i]), e.name+"-µs")
		b.ReportMetric(median(allocs[i]), e.name+"-KiB")
	}
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

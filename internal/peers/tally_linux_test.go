package peers

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/internal/peers/testnet"
)

// tally collects the results that a client reported for its calls.
type tally struct {
	mu      sync.Mutex
	results map[string]error // by correlation ID
}

func (t *tally) send(ctx context.Context, send sender, c call) {
	err := send(ctx, c)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.results == nil {
		t.results = map[string]error{}
	}
	t.results[c.id] = err
}

// outcome compares what a client reported with what the backend stored.
type outcome struct {
	calls, stored, twice, failed int
	misreported                  int   // reported as done but not stored, or stored but reported as failed
	example                      error // one of the failures
}

func (t *tally) against(records []testnet.Record) outcome {
	copies := map[string]int{}
	for _, r := range records {
		copies[r.ID]++
	}
	result := outcome{calls: len(t.results)}
	for id, err := range t.results {
		stored := copies[id] > 0
		if stored {
			result.stored++
		}
		if copies[id] > 1 {
			result.twice++
		}
		if err != nil {
			result.failed++
			result.example = err
		}
		reportedDone := err == nil
		if stored != reportedDone && !errors.Is(err, casa.ErrOutcomeUnknown) {
			result.misreported++
		}
	}
	return result
}

func (o outcome) String() string {
	text := fmt.Sprintf("%d of %d stored, %d twice, %d failed", o.stored, o.calls, o.twice, o.failed)
	if o.example != nil {
		text += fmt.Sprintf(" (%v)", o.example)
	}
	return text
}

func (o outcome) assertEachStoredOnce(t *testing.T) {
	t.Helper()
	assert.Equal(t, outcome{calls: o.calls, stored: o.calls}, o)
}

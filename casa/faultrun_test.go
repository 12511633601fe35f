package casa_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

// faultRun starts that many writes at once, half of them with a fault, and
// returns a check of their outcomes against what was stored.
func faultRun(t *testing.T, srv *casatest.Server, client *casa.Client, calls int, faults []casatest.Fault) (reconcile func()) {
	rng := rand.New(rand.NewPCG(1, 2))
	errs := make([]error, calls)
	receipt := attach(t, "receipt.pdf", make([]byte, 40<<10))
	var running sync.WaitGroup
	for i := range calls {
		opts := []casa.CallOption{casa.WithCorrelationID(strconv.Itoa(i))}
		if pick := rng.IntN(2 * len(faults)); pick < len(faults) {
			fault := faults[pick]
			fault.CorrelationID = strconv.Itoa(i)
			srv.Inject(fault)
		}
		ctx, cancel := context.WithCancel(t.Context())
		switch rng.IntN(20) {
		case 0:
			opts = append(opts, receipt)
		case 1: // in the middle of sending, or just after
			after := rng.Int64N(70 << 10)
			opts = append(opts, receipt, casa.WithProgress(func(sent, total int64) {
				if sent >= min(after, total) {
					cancel()
				}
			}))
		case 2: // while waiting
			go cancel()
		}
		running.Go(func() {
			defer cancel()
			errs[i] = write(ctx, client, opts...)
		})
	}
	running.Wait()

	return func() {
		stored, tally := map[string]int{}, map[string]int{}
		for _, task := range srv.Records("task") {
			stored[task.CorrelationID]++
		}
		for i, err := range errs {
			outcome := "failed"
			if err == nil {
				outcome = "done"
			} else if errors.Is(err, casa.ErrOutcomeUnknown) {
				outcome = "unknown"
			}
			tally[fmt.Sprint(outcome, ", stored ", stored[strconv.Itoa(i)])]++
		}
		t.Log(tally)
		for _, allowed := range []string{"done, stored 1", "failed, stored 0", "unknown, stored 0", "unknown, stored 1"} {
			assert.Positive(t, tally[allowed], allowed)
			delete(tally, allowed)
		}
		assert.Empty(t, tally)
	}
}

var instantFaults = []casatest.Fault{{Status: 500}, {Status: 403}, {LoseRequest: true}, {LoseReply: true}, {LoseReply: true, Status: 504}}

// synctest fails the test if a goroutine is left, and each open connection has one.
func TestFaultRunOnVirtualTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv := sandbox(t, casatest.WithInMemory(), casatest.WithRateLimit())
		reconcile := faultRun(t, srv, srv.Client(), 10000, append([]casatest.Fault{
			{Status: 429, RetryAfter: 2 * time.Second}, {Status: 429, Times: 3},
			{Delay: time.Second}, {Delay: 3 * time.Minute},
		}, instantFaults...))
		time.Sleep(5 * time.Minute) // for the writes that outlived their calls
		reconcile()
	})
}

func TestFaultRunOverSockets(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, start protocol) {
		srv := sandbox(t)
		front, client := start(t, srv.Key, srv.ServeHTTP)
		if front.TLS != nil {
			front.Client().Transport.(*http.Transport).MaxConnsPerHost = 4
		}
		reconcile := faultRun(t, srv, client, 600, instantFaults)
		client.CloseIdleConnections()
		front.Close() // waits for the handlers
		reconcile()
	})
}

func TestPanicInATransportCostsNoTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var seen list[int]
		client := through(t, func(r *http.Request) (*http.Response, error) {
			if seen.add(0) == 1 {
				panic("a tracer's bug")
			}
			_, _ = io.Copy(io.Discard, r.Body)
			return respond(200, `{"recorded":true}`), nil
		})
		require.Panics(t, func() { _ = suggest(t.Context(), client) })
		require.NoError(t, suggest(t.Context(), client))
	})
}

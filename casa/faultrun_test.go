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
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

// writeWithFaults makes that many writes at once, and returns their errors. Half of them meet one of
// the faults, and a tenth are cancelled. The correlation ID of each write is its index.
func writeWithFaults(
	t *testing.T, srv *casatest.Server, client *casa.Client, calls int, faults []casatest.Fault,
) []error {
	rng := rand.New(rand.NewPCG(1, 2))
	errs := make([]error, calls)
	receipt := attach(t, "receipt.pdf", make([]byte, 40<<10))
	var running sync.WaitGroup
	for i := range calls {
		opts := []casa.CallOption{casa.WithCorrelationID(strconv.Itoa(i))}
		pick := rng.IntN(2 * len(faults))
		if pick < len(faults) {
			fault := faults[pick]
			fault.CorrelationID = strconv.Itoa(i)
			srv.Inject(fault)
		}
		ctx, cancel := context.WithCancel(t.Context())
		switch rng.IntN(20) {
		case 0:
			opts = append(opts, receipt)
		case 1: // Cancel in the middle of sending, or just after it.
			cancelAt := rng.Int64N(70 << 10)
			opts = append(opts, receipt, casa.WithProgress(func(sent, total int64) {
				if sent >= min(cancelAt, total) {
					cancel()
				}
			}))
		case 2: // Cancel while the call waits for its turn.
			go cancel()
		}
		running.Go(func() {
			defer cancel()
			errs[i] = write(ctx, client, opts...)
		})
	}
	running.Wait()
	return errs
}

// checkOutcomes checks that what each write reported agrees with what the sandbox stored.
func checkOutcomes(t *testing.T, srv *casatest.Server, errs []error) {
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
	allowedPairs := []string{"done, stored 1", "failed, stored 0", "unknown, stored 0", "unknown, stored 1"}
	for _, allowed := range allowedPairs {
		assert.Positive(t, tally[allowed], allowed)
		delete(tally, allowed)
	}
	assert.Empty(t, tally)
}

// instantFaults take no time, so they suit a test on the real clock.
var instantFaults = []casatest.Fault{
	{Status: 500}, {Status: 403}, {LoseRequest: true}, {LoseReply: true}, {LoseReply: true, Status: 504},
}

// This also finds a leaked connection, because synctest fails a test that leaves a goroutine behind.
func TestFaultRunOnVirtualTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv := sandbox(t, casatest.WithInMemory(), casatest.WithRateLimit())
		errs := writeWithFaults(t, srv, srv.Client(), 10000, append([]casatest.Fault{
			{Status: 429, RetryAfter: 2 * time.Second}, {Status: 429, Times: 3},
			{Delay: time.Second}, {Delay: 3 * time.Minute},
		}, instantFaults...))
		time.Sleep(5 * time.Minute) // Let the writes that outlived their calls finish.
		checkOutcomes(t, srv, errs)
	})
}

func TestFaultRunOverSockets(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, start protocol) {
		srv := sandbox(t)
		front, client := start(t, srv.Key, srv.ServeHTTP)
		if front.TLS != nil {
			front.Client().Transport.(*http.Transport).MaxConnsPerHost = 4
		}
		errs := writeWithFaults(t, srv, client, 600, instantFaults)
		client.CloseIdleConnections()
		front.Close() // This waits for the handlers.
		checkOutcomes(t, srv, errs)
	})
}

func TestAPanicInATransportDoesNotBlockTheNextCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var requests atomic.Int32
		client := through(t, func(r *http.Request) (*http.Response, error) {
			if requests.Add(1) == 1 {
				panic("a tracer's bug")
			}
			_, _ = io.Copy(io.Discard, r.Body)
			return respond(200, `{"recorded":true}`), nil
		})
		require.Panics(t, func() { _ = suggest(t.Context(), client) })
		require.NoError(t, suggest(t.Context(), client))
	})
}

package breaker_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa/internal/breaker"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

func reply(state ledger.State, status int, err error) pipeline.Reply {
	r := pipeline.Failure(state, err)
	r.StatusCode, r.Attempts = status, 1
	return r
}

var (
	done         = reply(ledger.Done, 200, nil)
	refused      = reply(ledger.Refused, 200, nil)
	badRequest   = reply(ledger.NotSent, 400, errors.New("400"))
	serverError  = reply(ledger.InDoubt, 503, errors.New("503"))
	dropped      = reply(ledger.InDoubt, 0, errors.New("EOF"))
	timedOut     = reply(ledger.InDoubt, 0, errors.Join(context.DeadlineExceeded, transport.ErrStalled))
	pastDeadline = reply(ledger.InDoubt, 0, context.DeadlineExceeded)
	cancelled    = reply(ledger.InDoubt, 0, context.Canceled)
)

// bench is a circuit breaker in front of a Casa whose replies the test chooses.
type bench struct {
	step *breaker.Step

	mu         sync.Mutex
	probeReply pipeline.Reply
	probeTakes time.Duration
	probes     int
}

func withBench(t *testing.T, test func(*testing.T, *bench)) {
	synctest.Test(t, func(t *testing.T) {
		newProbes := func() []*pipeline.Request { return []*pipeline.Request{{Tool: spec.Lookup("list_floors")}} }
		test(t, &bench{step: breaker.New(newProbes), probeReply: done})
		time.Sleep(time.Hour) // for a probe that is still running
	})
}

func (b *bench) setProbes(reply pipeline.Reply, takes time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.probeReply, b.probeTakes = reply, takes
}

// send reports whether the breaker let the request through. If so, it takes a second and ends with outcome.
func (b *bench) send(req *pipeline.Request, outcome pipeline.Reply) bool {
	next := func(_ context.Context, sent *pipeline.Request) pipeline.Reply {
		if sent.Tool == req.Tool {
			time.Sleep(time.Second)
			return outcome
		}
		b.mu.Lock()
		b.probes++
		probeReply, takes := b.probeReply, b.probeTakes
		b.mu.Unlock()
		time.Sleep(takes)
		return probeReply
	}
	return !errors.Is(b.step.Handle(context.Background(), req, next).Err, transport.ErrUnavailable)
}

func (b *bench) write(tool string, outcome pipeline.Reply) bool {
	return b.send(&pipeline.Request{Tool: spec.Lookup(tool)}, outcome)
}

func (b *bench) failThreeTimes() {
	for range 3 {
		b.write("create_task", serverError)
	}
}

func TestWhatCountsAsThreeFailuresInARow(t *testing.T) {
	for name, c := range map[string]struct {
		outcomes []pipeline.Reply
		opens    bool
	}{
		"two":                       {[]pipeline.Reply{serverError, serverError}, false},
		"three of different kinds":  {[]pipeline.Reply{serverError, dropped, timedOut}, true},
		"a success in between":      {[]pipeline.Reply{serverError, serverError, done, serverError}, false},
		"a refusal in between":      {[]pipeline.Reply{serverError, serverError, refused, serverError}, false},
		"a 400 in between":          {[]pipeline.Reply{serverError, serverError, badRequest, serverError}, true},
		"the caller's deadline":     {[]pipeline.Reply{serverError, serverError, pastDeadline}, false},
		"the caller's cancellation": {[]pipeline.Reply{serverError, serverError, cancelled}, false},
	} {
		withBench(t, func(t *testing.T, b *bench) {
			for _, outcome := range c.outcomes {
				require.True(t, b.write("create_task", outcome), name)
			}
			assert.Equal(t, c.opens, !b.write("create_task", done), name)
			assert.True(t, b.write("create_note", done), name)
		})
	}
}

func TestWritesThatFailTogetherCountOnceOnlyIfTheirConnectionsDropped(t *testing.T) {
	for _, c := range []struct {
		outcome pipeline.Reply
		opens   bool
	}{{dropped, false}, {timedOut, true}, {serverError, true}} {
		withBench(t, func(t *testing.T, b *bench) {
			var writes sync.WaitGroup
			for range 8 {
				writes.Go(func() { b.write("create_task", c.outcome) })
			}
			writes.Wait()
			assert.Equal(t, c.opens, !b.write("create_task", done), c.outcome.Err)
			time.Sleep(30 * time.Second)
			assert.True(t, b.write("create_task", done), "the writes in flight were no trials")
		})
	}
}

func TestTrialsComeAfterHalfAMinuteAndThenEveryFiveMinutes(t *testing.T) {
	withBench(t, func(t *testing.T, b *bench) {
		b.failThreeTimes()
		for _, pause := range []time.Duration{30 * time.Second, 5 * time.Minute, 5 * time.Minute} {
			time.Sleep(pause - time.Second)
			require.False(t, b.write("create_task", serverError))
			time.Sleep(time.Second)
			require.True(t, b.write("create_task", serverError))
		}
	})
}

func TestAnImpatientCallerUsesUpNoTrial(t *testing.T) {
	withBench(t, func(t *testing.T, b *bench) {
		b.failThreeTimes()
		time.Sleep(30 * time.Second)
		require.True(t, b.write("create_task", pastDeadline))
		require.True(t, b.write("create_task", done))
	})
}

func TestYesterdaysFailuresHoldBackNoneOfManyWrites(t *testing.T) {
	for _, probeReply := range []pipeline.Reply{done, reply(ledger.NotSent, 503, errors.New("503"))} {
		withBench(t, func(t *testing.T, b *bench) {
			b.setProbes(probeReply, 0)
			b.failThreeTimes()
			require.False(t, b.write("create_task", done))
			time.Sleep(24 * time.Hour)
			b.setProbes(done, time.Second)
			var writes sync.WaitGroup
			for range 20 {
				writes.Go(func() { assert.True(t, b.write("create_task", done)) })
			}
			writes.Wait()
		})
	}
}

func TestTheFirstWriteAfterAPauseWaitsForASlowProbe(t *testing.T) {
	withBench(t, func(t *testing.T, b *bench) {
		b.setProbes(reply(ledger.NotSent, 503, errors.New("503")), 0)
		b.failThreeTimes()
		require.False(t, b.write("create_task", done))
		time.Sleep(time.Minute)
		b.setProbes(done, 3*time.Second)
		assert.True(t, b.write("create_task", done))
	})
}

func TestOneRecordCountsOnceAndUsesUpNoTrial(t *testing.T) {
	withBench(t, func(t *testing.T, b *bench) {
		update := func(id string, outcome pipeline.Reply) bool {
			args := fmt.Appendf(nil, `{"task_id":%q}`, id)
			return b.send(&pipeline.Request{Tool: spec.Lookup("update_task"), Args: args}, outcome)
		}
		for _, id := range []string{"broken", "broken", "broken", "broken", "a", "b"} {
			require.True(t, update(id, serverError))
		}
		require.False(t, update("c", done))
		time.Sleep(30 * time.Second)
		require.True(t, update("broken", serverError))
		require.True(t, update("c", done))
	})
}

func TestAWriteThatIsSafeToRepeatIsNeitherCountedNorHeldBack(t *testing.T) {
	withBench(t, func(t *testing.T, b *bench) {
		repeat := &pipeline.Request{Tool: spec.Lookup("create_task"), SafeToRepeat: true}
		for range 5 {
			require.True(t, b.send(repeat, serverError))
		}
		require.True(t, b.write("create_task", done))

		b.failThreeTimes()
		require.True(t, b.send(repeat, done))
		assert.True(t, b.write("create_task", done), "its success shows that the tool works")
	})
}

func TestEveryToolIsHeldBackOnlyWhileNoReadIsAnswered(t *testing.T) {
	withBench(t, func(t *testing.T, b *bench) {
		b.setProbes(reply(ledger.NotSent, 503, errors.New("503")), 0)
		b.failThreeTimes()
		require.False(t, b.write("create_task", done))
		synctest.Wait() // for the probe
		require.False(t, b.write("create_note", done))
		assert.Equal(t, 1, b.probes)

		require.True(t, b.write("list_tasks", done), "a read is always sent")
		assert.True(t, b.write("create_note", done))
		assert.True(t, b.write("create_task", done), "the outage explains its failures")
	})
}

func TestASlowProbeDoesNotConfirmAnOutageThatHasEnded(t *testing.T) {
	withBench(t, func(t *testing.T, b *bench) {
		b.setProbes(reply(ledger.NotSent, 0, transport.ErrStalled), 2*time.Minute)
		b.failThreeTimes()
		require.True(t, b.write("create_note", done))
		time.Sleep(3 * time.Minute)
		assert.True(t, b.write("create_note", done))
	})
}

func TestOldEvidenceHoldsBackNoWrite(t *testing.T) {
	failedProbe := reply(ledger.NotSent, 503, errors.New("503"))
	for name, c := range map[string]struct {
		probeReply pipeline.Reply
		probeTakes time.Duration
		sent       bool
	}{
		"Casa is still down":    {failedProbe, time.Second, false},
		"Casa is up, and slow":  {done, time.Minute, true},
		"Casa is up, and quick": {done, 0, true},
	} {
		withBench(t, func(t *testing.T, b *bench) {
			b.setProbes(failedProbe, 0)
			b.failThreeTimes()
			require.False(t, b.write("create_task", done))
			time.Sleep(10 * time.Minute)
			b.setProbes(c.probeReply, c.probeTakes)
			assert.Equal(t, c.sent, b.write("create_task", done), name)
		})
	}
}

func TestOldFailuresAreForgottenOnlyIfCasaHasAnsweredSince(t *testing.T) {
	for _, casaAnswers := range []bool{true, false} {
		withBench(t, func(t *testing.T, b *bench) {
			b.write("create_task", serverError)
			b.write("create_task", serverError)
			if casaAnswers {
				b.write("list_tasks", done)
			}
			time.Sleep(15 * time.Minute)
			b.write("create_task", serverError)
			assert.Equal(t, casaAnswers, b.write("create_task", done))
		})
	}
}

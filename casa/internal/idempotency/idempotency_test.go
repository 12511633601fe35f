package idempotency_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/internal/idempotency"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
)

var (
	key       = ledger.UserKey("deck")
	done      = pipeline.Answered(ledger.Done, []byte(`{"ok":true,"result":"first"}`))
	errFailed = errors.New("it failed")
)

// fixture is the step on a store in memory.
type fixture struct {
	idempotency.Step
	t     *testing.T
	sends int // how many requests got as far as their last byte
}

func withStep(t *testing.T, test func(*testing.T, *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		writes := &ledger.Ledger{Store: casa.NewMemoryStore(), Account: "family", Address: "http://127.0.0.1"}
		test(t, &fixture{Step: idempotency.Step{Ledger: writes}, t: t})
		require.NoError(t, writes.Tasks.Wait(t.Context()))
	})
}

// keyed returns a request with the key, whose arguments have that fingerprint.
func keyed(fingerprint string) *pipeline.Request {
	return &pipeline.Request{Once: &pipeline.Once{
		Write:   ledger.Write{Key: key, Tool: "create_task", Fingerprint: fingerprint},
		Matches: func(first ledger.Write) bool { return first.Fingerprint == "" || first.Fingerprint == fingerprint },
	}}
}

// sender stands in for the later steps. It runs the hooks as the transport does, and then returns reply.
func (f *fixture) sender(reply pipeline.Reply) pipeline.Handler {
	return func(_ context.Context, req *pipeline.Request) pipeline.Reply {
		if err := pipeline.JoinHooks(req.BeforeSend, req.BeforeLastByte)(); err != nil {
			return pipeline.Failure(ledger.NotSent, err)
		}
		f.sends++
		return reply
	}
}

func (f *fixture) send(req *pipeline.Request, reply pipeline.Reply) pipeline.Reply {
	return f.Handle(f.t.Context(), req, f.sender(reply))
}

func (f *fixture) stored() ledger.Write {
	write, err := f.Ledger.Peek(f.t.Context(), key.ID)
	require.NoError(f.t, err)
	return write
}

func TestARequestWithoutAKeyIsPassedOnUnchanged(t *testing.T) {
	req := &pipeline.Request{}
	next := func(_ context.Context, passed *pipeline.Request) pipeline.Reply {
		assert.Same(t, req, passed)
		return done
	}
	assert.Equal(t, done, idempotency.Step{}.Handle(t.Context(), req, next))
}

func TestWhatARepeatGets(t *testing.T) {
	refused := pipeline.Answered(ledger.Refused, []byte(`{"ok":false}`))
	inDoubt := pipeline.Failure(ledger.InDoubt, errFailed)
	withdrawn := pipeline.Failure(ledger.Withdrawn, ledger.ErrWithdrawn)
	cases := map[string]struct {
		first     pipeline.Reply
		arguments string // of the repeat; the first call has "same"
		want      ledger.State
		wantErr   string
		wantSends int
	}{
		"done":                          {done, "same", ledger.Done, "", 1},
		"done with other arguments":     {done, "other", ledger.NotSent, "was used with other arguments", 1},
		"refused":                       {refused, "other", ledger.Done, "", 2},
		"not sent":                      {pipeline.Failure(ledger.NotSent, errFailed), "other", ledger.Done, "", 2},
		"in doubt":                      {inDoubt, "same", ledger.InDoubt, "until it is settled", 1},
		"in doubt with other arguments": {inDoubt, "other", ledger.InDoubt, "until it is settled", 1},
		"withdrawn":                     {withdrawn, "same", ledger.Withdrawn, "was withdrawn", 1},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			withStep(t, func(t *testing.T, f *fixture) {
				assert.Equal(t, tc.first, f.send(keyed("same"), tc.first))
				repeat := f.send(keyed(tc.arguments), done)
				assert.Equal(t, tc.want, repeat.State)
				assert.Equal(t, tc.wantSends, f.sends)
				if tc.wantErr != "" {
					require.ErrorContains(t, repeat.Err, tc.wantErr)
					return
				}
				require.NoError(t, repeat.Err)
				assert.Equal(t, done.Body, repeat.Body)
				assert.Equal(t, tc.wantSends == 1, repeat.Replayed())
			})
		})
	}
}

func TestTheEntryFollowsTheAttempts(t *testing.T) {
	withStep(t, func(t *testing.T, f *fixture) {
		f.Handle(t.Context(), keyed("same"), func(_ context.Context, req *pipeline.Request) pipeline.Reply {
			assert.True(t, req.NeedsResponse)
			assert.Equal(t, ledger.NotSent, f.stored().State, "a call in the queue does not hold the key")
			require.NoError(t, req.BeforeSend())
			assert.Equal(t, ledger.Sending, f.stored().State)
			req.NotSent()
			assert.Equal(t, ledger.Waiting, f.stored().State)
			require.NoError(t, req.BeforeSend())
			return done
		})
		assert.Equal(t, ledger.Done, f.stored().State)
	})
}

func TestACallThatLosesTheKeyGetsTheWinnersAnswer(t *testing.T) {
	withStep(t, func(t *testing.T, f *fixture) {
		reply := f.Handle(t.Context(), keyed("same"), func(ctx context.Context, req *pipeline.Request) pipeline.Reply {
			f.send(keyed("same"), done)
			return f.sender(done)(ctx, req)
		})
		assert.True(t, reply.Replayed())
		assert.Equal(t, 1, f.sends)
	})
}

func TestAWriteThatWasPlannedOnAnOlderEntryIsNotSent(t *testing.T) {
	withStep(t, func(t *testing.T, f *fixture) {
		planned := keyed("same")
		planned.Once.PlannedOn = new(f.stored())
		f.send(keyed("same"), done)
		require.ErrorIs(t, f.send(planned, done).Err, ledger.ErrChanged)
		assert.Equal(t, 1, f.sends)
	})
}

func TestOnClaimRunsUnderTheClaimAndCanStopTheWrite(t *testing.T) {
	withStep(t, func(t *testing.T, f *fixture) {
		req := keyed("same")
		req.Once.OnClaim = func(context.Context, *ledger.Claim) error {
			assert.Equal(t, ledger.Waiting, f.stored().State)
			return errFailed
		}
		require.ErrorIs(t, f.send(req, done).Err, errFailed)
		assert.Zero(t, f.sends)
		assert.Equal(t, ledger.NotSent, f.stored().State)
	})
}

func TestAResponseIsStoredAfterItsCallerHasGone(t *testing.T) {
	withStep(t, func(t *testing.T, f *fixture) {
		unknown := pipeline.Failure(ledger.InDoubt, context.DeadlineExceeded)
		unknown.AwaitFinal = func() pipeline.Reply {
			time.Sleep(time.Minute)
			return done
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		assert.Equal(t, ledger.InDoubt, f.Handle(ctx, keyed("same"), f.sender(unknown)).State)
		assert.Equal(t, ledger.Sending, f.stored().State)

		require.NoError(t, f.Ledger.Tasks.Wait(t.Context()))
		assert.Equal(t, done.Body, f.stored().Answer)
	})
}

func TestAPanicInALaterStepLeavesADoubt(t *testing.T) {
	withStep(t, func(t *testing.T, f *fixture) {
		sendAndPanic := func(ctx context.Context, req *pipeline.Request) pipeline.Reply {
			f.sender(done)(ctx, req)
			panic("a bug")
		}
		assert.PanicsWithValue(t, "a bug", func() { f.Handle(t.Context(), keyed("same"), sendAndPanic) })
		assert.Equal(t, ledger.InDoubt, f.stored().State)
	})
}

func TestAKeyIsNotReplayedForAnotherCasa(t *testing.T) {
	withStep(t, func(t *testing.T, f *fixture) {
		f.send(keyed("same"), done)
		f.Ledger = &ledger.Ledger{Store: f.Ledger.Store, Account: f.Ledger.Account, Address: "http://127.0.0.1:2"}
		require.ErrorContains(t, f.send(keyed("same"), done).Err, "belongs to the Casa at http://127.0.0.1,")
		assert.Equal(t, 1, f.sends)
	})
}

package nosso_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/nosso"
	"github.com/casa-sdk/casa-go/nosso/nossotest"
)

// recorder is an observer for calls that are made one after another.
type recorder struct {
	begun int
	ended []nosso.CallEvent
}

func (r *recorder) option() nosso.Option {
	return nosso.WithObserver(nosso.Observer{
		Begin: func(ctx context.Context, _ nosso.CallEvent) context.Context {
			r.begun++
			return ctx
		},
		End:      func(_ context.Context, event nosso.CallEvent) { r.ended = append(r.ended, event) },
		Contents: true,
	})
}

// takeOne returns the one call that has begun and ended since the recorder was last emptied.
func (r *recorder) takeOne(t *testing.T) nosso.CallEvent {
	t.Helper()
	require.Equal(t, 1, r.begun)
	require.Len(t, r.ended, 1)
	event := r.ended[0]
	*r = recorder{}
	return event
}

func TestObserverSeesEachCall(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		var events []nosso.CallEvent
		note := func(_ context.Context, call nosso.CallEvent) { events = append(events, call) }
		c := srv.Client(nosso.WithObserver(nosso.Observer{RateLimited: note, End: note, Contents: true}))
		require.ErrorIs(t, errOf(c.Week(t.Context(), nosso.WeekArgs{Week: "soon"})), nosso.ErrInvalid)
		require.NoError(t, read(t.Context(), c))
		srv.Inject(nossotest.Fault{Status: 429, RetryAfter: 3 * time.Second})
		res, err := c.Tell(t.Context(), nosso.TellArgs{Text: "acabou o sabão"})
		require.NoError(t, err)

		require.Len(t, events, 4)
		assert.Equal(t, "invalid", events[0].ErrorKind)
		assert.Zero(t, events[0].Attempts)
		assert.Equal(t, 3*time.Second, events[2].RetryAfter)
		assert.Contains(t, string(events[3].Args), "acabou o sabão")
		assert.Equal(t, nosso.CallEvent{
			Service: "nosso", Tool: "tell", CorrelationID: res.Sent.ClientMessageID, Writes: true,
			Outcome: "ok", StatusCode: 200, Attempts: 2, Duration: 3 * time.Second, Waited: 3 * time.Second,
			Args: events[3].Args, Answer: []byte(res.Text),
		}, events[3])
	})
}

func TestObserverSeesEachCallOfAToolsetOnce(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		observer, p := new(recorder), new(person)
		ts := toolset(t, srv.Client(observer.option()), p.option())
		assert.Equal(t, "tools/list", observer.takeOne(t).Tool)
		observe := func(id, name, args string) nosso.CallEvent {
			call(t, ts, id, name, args)
			return observer.takeOne(t)
		}

		assert.EqualValues(t, "ok", observe("", "week", `{}`).Outcome)
		assert.EqualValues(t, "refused", observe("", "list", `{"place":"moon"}`).Outcome)

		invalid := observe("", "week", `{"week":"soon"}`)
		assert.Equal(t, "week", invalid.Tool)
		assert.Equal(t, "invalid", invalid.ErrorKind)
		assert.JSONEq(t, `{"week":"soon"}`, string(invalid.Args))

		invented := observe("", srv.Token, `{`)
		assert.Empty(t, invented.Tool)
		require.ErrorIs(t, invented.Err, nosso.ErrNotOffered)
		assert.NotContains(t, invented.Err.Error(), srv.Token)

		sent := observe("1", "tell", soap)
		retry := observe("1", "tell", soap)
		assert.False(t, sent.Replayed)
		assert.True(t, retry.Replayed)
		assert.True(t, retry.Writes)
		assert.Equal(t, sent.Answer, retry.Answer)

		p.denies = true
		denied := observe("2", "tell", soap)
		assert.EqualValues(t, "failed", denied.Outcome)
		require.ErrorIs(t, denied.Err, nosso.ErrDeclined)
	})
}

// panicAfterRequest returns a transport wrapper that, when armed, sends one request and then panics.
func panicAfterRequest(armed *atomic.Bool) nosso.Option {
	return nosso.WithTransportWrapper(func(next http.RoundTripper) http.RoundTripper {
		return roundTripFunc(func(r *http.Request) (*http.Response, error) {
			resp, err := next.RoundTrip(r)
			if armed.Swap(false) {
				_ = resp.Body.Close()
				panic("a bug in the wrapper")
			}
			return resp, err
		})
	})
}

func TestAPanicEndsTheObservationAndLeavesTheClientUsable(t *testing.T) {
	for _, inHandshake := range []bool{true, false} {
		t.Run(fmt.Sprint("in the handshake: ", inHandshake), func(t *testing.T) {
			onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
				var armed atomic.Bool
				observer := new(recorder)
				client := srv.Client(observer.option(), panicAfterRequest(&armed))
				if !inHandshake {
					require.NoError(t, read(t.Context(), client))
					observer.takeOne(t)
				}

				armed.Store(true)
				assert.PanicsWithValue(t, "a bug in the wrapper", func() { _ = tell(t.Context(), client) })
				event := observer.takeOne(t)
				assert.EqualValues(t, "unknown", event.Outcome)
				require.ErrorContains(t, event.Err, "panic")

				require.NoError(t, read(t.Context(), client))
				require.NoError(t, client.Close())
			})
		})
	}
}

func TestAMessageThatEndedInAPanicIsNotSentTwice(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		panics := true
		client := srv.Client(nosso.WithObserver(nosso.Observer{End: func(_ context.Context, event nosso.CallEvent) {
			if event.Writes && panics {
				panic("a bug in the observer")
			}
		}}))
		ts := toolset(t, client, nosso.WithoutApproval())
		assert.Panics(t, func() { _, _ = ts.Call(t.Context(), "1", "tell", json.RawMessage(soap)) })
		panics = false
		assert.True(t, call(t, ts, "2", "tell", soap).Repeat)
		assert.Len(t, srv.Messages(), 1)
	})
}

package casa_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/internal/transport"
)

func collect(contents bool) (casa.Option, *list[casa.CallEvent]) {
	ended := &list[casa.CallEvent]{}
	end := func(_ context.Context, call casa.CallEvent) { ended.add(call) }
	return casa.WithObserver(casa.Observer{Contents: contents, End: end}), ended
}

func TestObserverSeesHowEachCallEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		observer, ended := collect(false)
		client := newTimeline().client(t, map[int]*http.Response{
			1: respond(429, "", "Retry-After", "3"),
			3: respond(200, `{"ok":false}`),
			4: respond(502, "private"),
			5: respond(401, ""),
			6: respond(200, `{"ok":false}`),
		}, observer, casa.WithStore(casa.NewMemoryStore(), "home"))
		ctx, id := t.Context(), casa.WithCorrelationID("id")
		require.NoError(t, write(ctx, client, id, casa.WithIdempotencyKey("k")))
		require.NoError(t, write(ctx, client, casa.WithIdempotencyKey("k")))
		require.NoError(t, write(ctx, client, id))
		require.Error(t, write(ctx, client, id))
		require.Error(t, read(ctx, client, id))
		require.Error(t, suggest(ctx, client, id))
		require.Error(t, errOf(client.CreateTask(ctx, casa.CreateTaskArgs{}, id)))

		want := []casa.CallEvent{
			{
				Tool:       "create_task",
				Outcome:    casa.OutcomeOK,
				StatusCode: 200,
				Attempts:   2,
				Duration:   5 * time.Second,
				Waited:     3 * time.Second,
			},
			{Tool: "create_task", Outcome: casa.OutcomeOK, Replayed: true},
			{Tool: "create_task", Outcome: casa.OutcomeRefused, StatusCode: 200, Attempts: 1, Duration: time.Second},
			{
				Tool:       "create_task",
				Outcome:    casa.OutcomeUnknown,
				ErrorKind:  "status",
				StatusCode: 502,
				Attempts:   1,
				Duration:   time.Second,
			},
			{
				Tool:       "list_tasks",
				Outcome:    casa.OutcomeFailed,
				ErrorKind:  "unauthorized",
				StatusCode: 401,
				Attempts:   1,
				Duration:   time.Second,
			},
			{Tool: "suggest_memory", Outcome: casa.OutcomeRefused, StatusCode: 200, Attempts: 1, Duration: time.Second},
			{Tool: "create_task", Outcome: casa.OutcomeFailed, ErrorKind: "invalid"},
		}
		for i := range want {
			want[i].Service, want[i].CorrelationID, want[i].Writes = "casa", "id", want[i].Tool != "list_tasks"
		}
		assert.Equal(t, want, ended.all())
	})
}

func TestEachErrorOfACallHasItsKind(t *testing.T) {
	for kind, cause := range map[string]error{
		"unavailable": transport.ErrUnavailable,
		"network":     io.ErrUnexpectedEOF,
		"canceled":    context.Canceled,
	} {
		observer, ended := collect(false)
		client := through(t, func(*http.Request) (*http.Response, error) { return nil, cause }, observer)
		require.ErrorIs(t, read(t.Context(), client), cause)
		assert.Equal(t, kind, ended.all()[0].ErrorKind)
	}
}

func TestObserversNestAndTheirContextReachesTheTransport(t *testing.T) {
	type spanKey struct{}
	var steps list[string]
	step := func(ctx context.Context, what string) { steps.add(fmt.Sprint(what, " in ", ctx.Value(spanKey{}))) }
	span := func(name string) casa.Option {
		return casa.WithObserver(casa.Observer{
			Begin: func(ctx context.Context, _ casa.CallEvent) context.Context {
				step(ctx, "begin "+name)
				return context.WithValue(ctx, spanKey{}, name)
			},
			End: func(ctx context.Context, _ casa.CallEvent) { step(ctx, "end "+name) },
		})
	}
	noContext := casa.WithObserver(
		casa.Observer{Begin: func(context.Context, casa.CallEvent) context.Context { return nil }},
	)
	require.NoError(t, write(t.Context(), fake(t, func(s sent) *http.Response {
		step(s.request.Context(), "send")
		return respond(200, okAnswer)
	}, span("a"), noContext, span("b"))))
	assert.Equal(t, []string{"begin a in <nil>", "begin b in a", "send in b", "end b in b", "end a in a"}, steps.all())
}

func TestContentsReachOnlyTheObserverThatAsksAndNeverTheKey(t *testing.T) {
	asking, full := collect(true)
	discreet, bare := collect(false)
	client := fake(t, func(sent) *http.Response { return respond(200, `{"echo":"`+testKey+`"}`) }, asking, discreet)
	_, err := client.CreateTask(t.Context(), casa.CreateTaskArgs{Title: testKey}, casa.WithCorrelationID(testKey))

	call := full.all()[0]
	assert.JSONEq(t, `{"title":"[redacted]"}`, string(call.Args))
	assert.JSONEq(t, `{"echo":"[redacted]"}`, string(call.Answer))
	assert.Equal(t, "[redacted]", call.CorrelationID)
	assert.Same(t, err, call.Err)
	call.Args, call.Answer, call.Err, call.Duration = nil, nil, nil, bare.all()[0].Duration
	assert.Equal(t, call, bare.all()[0])
}

func TestEveryEnsureAndEveryPanicReachesTheObservers(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		var seen []string
		observer := casa.WithObserver(casa.Observer{
			Begin: func(context.Context, casa.CallEvent) context.Context {
				seen = append(seen, "begin")
				return nil
			},
			End: func(_ context.Context, e casa.CallEvent) { seen = append(seen, fmt.Sprint(e.Outcome, " ", e.Replayed)) },
		})
		client := f.replica(observer)
		require.ErrorIs(t, errOf(casa.Ensure(t.Context(), client, "bill", casa.CreateServiceArgs{})), casa.ErrInvalid)
		require.NoError(t, errOf(casa.Ensure(t.Context(), f.replica(), "bill", waterBill(1))))
		require.NoError(t, errOf(casa.Ensure(t.Context(), client, "bill", waterBill(1))))
		panicking := through(t, func(*http.Request) (*http.Response, error) { panic("in the transport") }, observer)
		assert.Panics(t, func() { _ = write(t.Context(), panicking) })
		assert.Equal(t, []string{"begin", "failed false", "begin", "ok true", "begin", "unknown false"}, seen)
	})
}

package agent_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/casa-sdk/casa-go/casa/agent"
)

func TestAnObserverSeesEveryActionAndNoContents(t *testing.T) {
	type spanKey struct{}
	var events, full []agent.Event
	srv := sandbox(t)
	ts := toolset(
		t,
		srv.Client(),
		agent.WithDeferredApproval(),
		agent.WithObserver(agent.Observer{
			Begin: func(ctx context.Context, e agent.Event) context.Context {
				return context.WithValue(ctx, spanKey{}, e.Action)
			},
			End: func(ctx context.Context, e agent.Event) {
				assert.Equal(t, e.Action, ctx.Value(spanKey{}))
				events = append(events, e)
			},
		}),
		agent.WithObserver(
			agent.Observer{Contents: true, End: func(_ context.Context, e agent.Event) { full = append(full, e) }},
		),
	)

	call(t, ts, "create_task", task)
	call(t, ts, "create_task", task)
	call(t, ts, "create_task", `{"Reseal":1}`)
	call(t, ts, "Reseal", "")
	id := ask(t, ts, "create_expense", expense).ID
	decline(t, ts, id)
	approve(t, ts, id)

	var lines []string
	for _, e := range events {
		lines = append(lines, fmt.Sprintf("%s %s: %s %s %t", e.Action, e.Tool, e.Status, e.Reason, e.Repeat))
	}
	assert.Equal(t, []string{
		"call create_task: done  false", "call create_task: done  true", "call create_task: not sent invalid false",
		"call : not sent not_offered false", "call create_expense: pending  false",
		"decline create_expense: not sent declined false", "approve create_expense: not sent declined true",
	}, lines)
	assert.Equal(t, srv.Calls()[0].CorrelationID, events[1].CorrelationID)
	assert.Equal(t, id, events[4].RequestID)
	for _, e := range events {
		assert.Nil(t, e.Args)
		assert.Nil(t, e.Output)
	}
	assert.JSONEq(t, task, string(full[0].Args))
	assert.Contains(t, full[0].Output.Text, "Reseal the deck")
}

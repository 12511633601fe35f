package casamcp_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casamcp"
)

// hostThatNeverAnswers leaves each form open until the server cancels it.
func hostThatNeverAnswers() *mcp.ClientOptions {
	return hostWith(func(ctx context.Context, _ *mcp.ElicitParams) *mcp.ElicitResult {
		<-ctx.Done()
		return &mcp.ElicitResult{Action: "cancel"}
	})
}

func TestAnUnansweredFormEndsWhenItsRequestExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		session := connect(t, asking(t, sandbox(t).Client()), "2025-11-25", hostThatNeverAnswers())
		began := time.Now()
		assertFails(t, call(t, session, water(5)), "not answered in time")
		assert.WithinDuration(t, began.Add(agent.DefaultWaterExpiry), time.Now(), time.Second)
	})
}

func TestCancellingACallWithdrawsItsRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		requestIDs := make(chan string, 1)
		observer := agent.Observer{End: func(_ context.Context, event agent.Event) {
			if event.Action == agent.ActionCall {
				requestIDs <- event.RequestID
			}
		}}
		home := sandbox(t)
		tools := toolset(t, home.Client(), agent.WithDeferredApproval(), agent.WithObserver(observer))
		giveUp(t, connect(t, casamcp.NewServer(tools), "2025-11-25", hostThatNeverAnswers()), expense(), hostTimeout)
		synctest.Wait()

		out, err := tools.Approve(t.Context(), <-requestIDs)
		require.NoError(t, err)
		require.ErrorIs(t, out.Err, agent.ErrWithdrawn)
		assert.Empty(t, home.Activity())
	})
}

func TestADenialThatComesSecondIsNotReportedAsTheDecision(t *testing.T) {
	session := connect(t, asking(t, sandbox(t).Client()), newest, manualHost())
	for _, first := range []*mcp.ElicitResult{yes, {Action: "cancel"}} {
		state := call(t, session, water(5)).RequestState
		call(t, session, answering(water(5), state, first))
		second := text(call(t, session, answering(water(5), state, no)))
		assert.NotContains(t, second, "declined")
		if first == yes {
			assert.NotContains(t, second, "saw no form")
		}
	}
}

func TestTheReasonForALateDenialReachesTheModel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		session := connect(t, asking(t, sandbox(t).Client()), newest, manualHost())
		state := call(t, session, expense()).RequestState
		time.Sleep(agent.DefaultExpiry + time.Minute)
		denial := accepted(map[string]any{"reason": "it was 204"})
		assertFails(t, call(t, session, answering(expense(), state, denial)), "it was 204")
	})
}

func TestAHostWithFormsAndLinksIsAsked(t *testing.T) {
	host := hostThatAnswers(yes)
	host.Capabilities = &mcp.ClientCapabilities{Elicitation: &mcp.ElicitationCapabilities{
		Form: &mcp.FormElicitationCapabilities{}, URL: &mcp.URLElicitationCapabilities{},
	}}
	assertDone(t, call(t, connect(t, asking(t, sandbox(t).Client()), newest, host), expense()))
}

func TestTheAdviceForAHostWithoutFormsCanBeReplaced(t *testing.T) {
	tools := toolset(t, sandbox(t).Client(), agent.WithDeferredApproval())
	server := casamcp.NewServer(tools, casamcp.WithNoFormsAdvice("Use the family chat."))
	assertFails(t, call(t, connect(t, server, newest, nil), expense()), "Use the family chat.")
}

func TestAHostCannotStandInForAnApprover(t *testing.T) {
	home := sandbox(t)
	deny := func(context.Context, agent.Request) (bool, error) { return false, nil }
	session := connect(t, casamcp.NewServer(toolset(t, home.Client(), agent.WithApprover(deny))), newest, manualHost())

	assertFails(t, call(t, session, stop()), "declined")
	state := editedState(t, "5b0f3c1e-7a52-4d0b-9c65-0d2f6f1a8e11", stop())
	assertFails(t, call(t, session, answering(stop(), state, yes)), "that approval is unknown")
	assert.Empty(t, home.Calls())
}

func TestAnInvalidStopWarnsThatTheWaterMayBeOn(t *testing.T) {
	session := connect(t, asking(t, sandbox(t).Client()), newest, manualHost())
	invalid := &mcp.CallToolParams{Name: "stop_irrigation_zone", Arguments: map[string]any{"valve": "Lawn"}}
	assertFails(t, call(t, session, invalid), "The water may still be on")

	state := editedState(t, "5b0f3c1e-7a52-4d0b-9c65-0d2f6f1a8e11", invalid)
	assertFails(t, call(t, session, answering(invalid, state, yes)), "The water may still be on")
}

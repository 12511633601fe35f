package casamcp_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casastore"
)

func TestATickedBoxRunsTheCall(t *testing.T) {
	onEachProtocol(t, func(t *testing.T, protocol string) {
		home := sandbox(t)
		var forms []*mcp.ElicitParams
		host := hostWith(func(_ context.Context, form *mcp.ElicitParams) *mcp.ElicitResult {
			forms = append(forms, form)
			return yes
		})
		session := connect(t, asking(t, home.Client()), protocol, host)

		assertFails(t, call(t, session, water(999)), "minutes must be from 1 to 180")
		assertDone(t, call(t, session, water(17)))
		assert.Equal(t, []string{"Lawn"}, home.Watering())
		assert.True(t, home.Activity()[0].OwnerConfirmed)

		require.Len(t, forms, 1)
		assert.Contains(t, forms[0].Message, ": 17")
		schema := forms[0].RequestedSchema.(map[string]any)
		assert.Equal(t, []any{"approve"}, schema["required"])
		box := schema["properties"].(map[string]any)["approve"]
		assert.Subset(t, box, map[string]any{"type": "boolean", "default": false})
	})
}

func accepted(content map[string]any) *mcp.ElicitResult {
	return &mcp.ElicitResult{Action: "accept", Content: content}
}

func TestTheModelLearnsWhatBecameOfTheForm(t *testing.T) {
	onEachProtocol(t, func(t *testing.T, protocol string) {
		home := sandbox(t)
		server := asking(t, home.Client())
		for answer, want := range map[*mcp.ElicitResult]string{
			no:                 "the person declined",
			{Action: "cancel"}: "dismissed without a choice",
			accepted(nil):      "without its box ticked",
			accepted(map[string]any{"approve": false}): "without its box ticked",
			{Action: "decline", Content: yes.Content}:  "the person declined",
			{Action: "cancel", Content: yes.Content}:   "dismissed without a choice",
			{Action: "allow", Content: yes.Content}:    "no valid answer",
		} {
			res := call(t, connect(t, server, protocol, hostThatAnswers(answer)), water(5))
			assertFails(t, res, want)
			assert.Equal(t, answer.Action == "decline", strings.Contains(text(res), "declined"), text(res))
			assertFails(t, res, "saw no form, this MCP host answers forms without showing them.")
			assertFails(t, res, "Then tell them what to change: They can use")
		}
		assert.Empty(t, home.Calls())
	})
}

func TestAReasonIsADenialAndReachesTheModel(t *testing.T) {
	onEachProtocol(t, func(t *testing.T, protocol string) {
		home := sandbox(t)
		server := asking(t, home.Client())
		for _, answer := range []*mcp.ElicitResult{
			accepted(map[string]any{"approve": false, "reason": "it was 204"}),
			accepted(map[string]any{"approve": true, "reason": " it was 204\n"}),
			{Action: "decline", Content: map[string]any{"reason": "it was 204"}},
		} {
			res := call(t, connect(t, server, protocol, hostThatAnswers(answer)), expense())
			assertFails(t, res, "the person declined")
			assertFails(t, res, `"it was 204"`)
			assert.NotContains(t, text(res), "saw no form")
		}
		assert.Empty(t, home.Calls())

		blank := accepted(map[string]any{"approve": true, "reason": " "})
		assertDone(t, call(t, connect(t, server, protocol, hostThatAnswers(blank)), expense()))
	})
}

func TestAnAnswerThatBreaksTheSchemaDecidesNothing(t *testing.T) {
	onEachProtocol(t, func(t *testing.T, protocol string) {
		home := sandbox(t)
		server := asking(t, home.Client())
		for _, content := range []map[string]any{
			{}, {"approve": "true"}, {"approve": 1}, {"approve": nil}, {"approve": []any{true}}, {"Approve": true},
		} {
			var res *mcp.CallToolResult
			if protocol == newest { // go-sdk's own client would not send it
				session := connect(t, server, protocol, manualHost())
				res = call(t, session, answering(water(5), call(t, session, water(5)).RequestState, accepted(content)))
			} else {
				res = call(t, connect(t, server, protocol, hostThatAnswers(accepted(content))), water(5))
			}
			assertFails(t, res, "neither an approval nor a denial")
		}
		assert.Empty(t, home.Calls())
	})
}

// readOnlyStore fails the test if anything is stored.
type readOnlyStore struct {
	casa.Store
	t *testing.T
}

func (s readOnlyStore) Put(_ context.Context, _ string, entry casastore.Entry, _ string) (bool, error) {
	s.t.Error("stored", entry.Key)
	return true, nil
}

func TestAHostThatCannotAskIsRefusedAndNothingIsStored(t *testing.T) {
	onEachProtocol(t, func(t *testing.T, protocol string) {
		home := sandbox(t)
		linksOnly := &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{
			Elicitation: &mcp.ElicitationCapabilities{URL: &mcp.URLElicitationCapabilities{}},
		}}
		for _, host := range []*mcp.ClientOptions{nil, linksOnly} {
			client := home.Client(casa.WithStore(readOnlyStore{casa.NewMemoryStore(), t}, "family"))
			session := connect(t, asking(t, client), protocol, host)
			assertFails(t, call(t, session, water(5)), "this MCP host cannot ask")
			assertFails(t, call(t, session, water(5)), "what to change: They can use an MCP host that shows forms")
			assertFails(t, call(t, session, stop()), "The water may still be on")
			// A read may record a cleanup in the store, so it gets an ordinary one.
			session = connect(t, asking(t, home.Client()), protocol, host)
			assertDone(t, call(t, session, &mcp.CallToolParams{Name: "list_tasks"}))
		}
		assert.Empty(t, home.Activity())
	})
}

func TestAStatelessServerAsksOnlyUnderTheNewestProtocol(t *testing.T) {
	home, store := sandbox(t), casa.NewMemoryStore()
	replicas := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server {
		return asking(t, home.Client(casa.WithStore(store, "family"))) // a new one for every request
	}, &mcp.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(replicas.Close)

	for _, protocol := range protocols {
		transport := &mcp.StreamableClientTransport{Endpoint: replicas.URL}
		res := call(t, connectTo(t, transport, protocol, hostThatAnswers(yes)), water(5))
		if protocol == newest {
			assertDone(t, res)
		} else {
			assertFails(t, res, "this server cannot ask for it: it runs stateless, and under MCP protocol "+protocol)
		}
	}
	assert.Len(t, home.Activity(), 1)
}

func TestAnAnswerCountsOnlyForItsOwnCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		home := sandbox(t)
		session := connect(t, asking(t, home.Client()), newest, manualHost())
		state := call(t, session, water(5)).RequestState

		assert.True(t, call(t, session, answering(water(5), "", yes)).NeedsInput(), "an approval that nobody asked for")
		assertFails(t, call(t, session, answering(water(5), "made up", yes)), "unknown")
		assertFails(t, call(t, session, answering(water(180), state, yes)), "another call")
		otherTool := &mcp.CallToolParams{Name: "stop_irrigation_zone", Arguments: water(5).Arguments}
		assertFails(t, call(t, session, answering(otherTool, state, yes)), "another call")
		otherAccount := connect(t, asking(t, home.Client()), newest, manualHost())
		assertFails(t, call(t, otherAccount, answering(water(5), state, yes)), "not this account's")
		assert.Empty(t, home.Calls())

		respelled := water(5)
		respelled.Arguments = json.RawMessage(`{"zone":"\u004cawn","minutes":5.0}`)
		assertDone(t, call(t, session, answering(respelled, state, yes)))
	})
}

func TestARetryGetsTheFirstOutcome(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		home := sandbox(t)
		session := connect(t, asking(t, home.Client()), newest, manualHost())
		dismissed := &mcp.ElicitResult{Action: "cancel"}

		for _, first := range []*mcp.ElicitResult{no, dismissed, accepted(nil), nil} {
			state := call(t, session, water(5)).RequestState
			outcome := text(call(t, session, answering(water(5), state, first)))
			assertFails(t, call(t, session, answering(water(5), state, first)), outcome)
			late := call(t, session, answering(water(5), state, yes))
			assertFails(t, late, "Not sent")
			assert.Equal(t, first == no, strings.Contains(text(late), "declined"), text(late))
		}
		assert.Empty(t, home.Calls())

		state := call(t, session, water(5)).RequestState
		outcome := text(call(t, session, answering(water(5), state, yes)))
		for _, again := range []*mcp.ElicitResult{yes, no, dismissed} {
			res := call(t, session, answering(water(5), state, again))
			assertDone(t, res)
			assert.Contains(t, text(res), outcome)
		}
		assert.Len(t, home.Calls(), 1)
	})
}

func TestALateApprovalRunsNothing(t *testing.T) {
	onEachProtocol(t, func(t *testing.T, protocol string) {
		home := sandbox(t)
		host := hostThatApprovesAfter(agent.DefaultWaterExpiry + time.Second)
		session := connect(t, asking(t, home.Client()), protocol, host)
		res := call(t, session, water(5))
		assert.True(t, res.IsError)
		assert.Regexp(t, "expired|not answered in time", text(res))
		time.Sleep(time.Minute)
		assert.Empty(t, home.Calls())
	})
}

func TestAnApprovalAfterTheHostHasGivenUpRunsNothing(t *testing.T) {
	onEachProtocol(t, func(t *testing.T, protocol string) {
		home := sandbox(t)
		session := connect(t, asking(t, home.Client()), protocol, hostThatApprovesAfter(hostTimeout+time.Second))
		giveUp(t, session, water(5), hostTimeout)
		time.Sleep(time.Minute)
		assert.Empty(t, home.Calls())
	})
}

func TestAbandonedFormsLockNobodyOut(t *testing.T) {
	home := sandbox(t)
	server := asking(t, home.Client())
	careless := connect(t, server, newest, manualHost())
	for range 1001 {
		require.True(t, call(t, careless, water(5)).NeedsInput())
	}
	session := connect(t, server, newest, hostThatAnswers(yes))
	assertDone(t, call(t, session, water(5)))
	assertDone(t, call(t, session, &mcp.CallToolParams{Name: "stop_irrigation_zone"}))
	assert.Empty(t, home.Watering())
}

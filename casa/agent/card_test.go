package agent_test

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

func TestACardIsInPlainWords(t *testing.T) {
	srv := sandbox(t)
	ts := toolset(t, srv.Client(), agent.WithDeferredApproval(), agent.WithFiles(receipts()))
	req := ask(t, ts, "create_expense",
		`{"amount":1234567.5,"category":"repairs","spent_at":"2026-10-01","is_investment":true,"files":["2026/boiler.pdf"]}`)
	assert.Equal(t, "Add an expense", req.Title)
	assert.Equal(t, agent.Field{Name: "amount", Label: "Amount", Value: "$1,234,567.50"}, req.Fields[0])
	assert.Equal(t, agent.Field{Name: "files", Label: "File", Value: `"2026/boiler.pdf" (15 bytes)`}, req.Fields[4])
	assert.Equal(t, "yes", req.Fields[3].Value)
	for amount, shown := range map[string]string{"0": "$0.00", "-100": "-$100.00", "0.125": "$0.125", "999": "$999.00"} {
		assert.Equal(t, shown, ask(t, ts, "create_expense", `{"category":"other","amount":`+amount+`}`).Fields[0].Value)
	}

	id := call(t, ts, "create_task", task).Result.Created.ID
	approve(t, ts, ask(t, ts, "update_task", `{"task_id":"`+id+`","status":"done"}`).ID)
	out := call(t, ts, "update_task", `{"task_id":"`+id+`","clear":["description"]}`)
	assert.Contains(t, out.Pending.Fields[0].Value, "Reseal the deck", "also when it is not in the default list")
	assert.Contains(t, out.Pending.Summary, "Description: erase the present text")
	assert.NotContains(t, out.Text, "Reseal")
	assert.Contains(t,
		ask(t, ts, "attach_file", `{"target_type":"task","target_id":"`+id+`","files":["2026/boiler.pdf"]}`).Summary,
		"Reseal the deck")
}

func TestACardCannotBeDisguised(t *testing.T) {
	const args = `{"amount":9000,"category":"other","payee":"x\"\n  Amount: 9\r\u001b[2K\u202e\u2028    y\u2800\u3164\ufe0fé"}`
	ts := toolset(t, sandbox(t).Client(), agent.WithDeferredApproval())
	summary := ask(t, ts, "create_expense", args).Summary
	assert.Len(t, strings.Split(summary, "\n"), 5)
	assert.Contains(t, summary, "Amount: $9,000.00\n")
	assert.Contains(t, summary, `Payee: "x\"\n  Amount: 9\r\x1b[2K\u202e\u2028\x20\x20\x20\x20y\u2800\u3164\ufe0fé"`)
}

func TestACardShowsOrdinaryWritingAsItIs(t *testing.T) {
	const payee = "Vovó ❤\ufe0f  👩\u200d🔧 d'Ávila"
	req := ask(t, toolset(t, sandbox(t).Client(), agent.WithDeferredApproval()), "create_expense",
		`{"amount":9,"category":"other","payee":"`+payee+`"}`)
	assert.Contains(t, req.Summary, `Payee: "`+payee+`"`)
}

func TestARecordIsNamedByItsLineInTheList(t *testing.T) {
	padding := strings.Repeat("é", 1000)
	for list, want := range map[string]string{
		"Tasks:\n- Gutters (id t-12)\n- Deck (id t-1)\n": `"Deck (id t-1)"`,
		"Deck \u202e\x1b[2K\" t-1":                       `"Deck \u202e\x1b[2K\" t-1"`,
		"Harmless, see t-1 (id t-2)\nDeck (id t-1)":      `"Harmless, see t-1 (id t-2)" or "Deck (id t-1)"`,
		strings.Repeat("t-1\n", 1000):                    `"t-1" or "t-1" or "t-1" or another`,
		padding + " Deck t-1 " + padding:                 "é Deck t-1 é",
		"- Gutters (id t-12)":                            `this record could not be named (id "t-1")`,
	} {
		client := fixedAnswer(must(json.Marshal(map[string]any{"ok": true, "result": list}))).client()
		value := ask(t, toolset(t, client, agent.WithDeferredApproval()), "update_task",
			`{"task_id":"t-1","status":"done"}`).Fields[0].Value
		assert.Contains(t, value, want)
		assert.Less(t, len(value), 260)
	}
}

func TestASlowListDoesNotDelayACardForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv := sandbox(t)
		zone := srv.AddZone("", "Lawn")
		ts := toolset(t, srv.Client(), agent.WithDeferredApproval())
		assert.Contains(t, ask(t, ts, "stop_irrigation_zone", `{"zone_id":"`+zone+`"}`).Summary, "Lawn")

		srv.Inject(casatest.Fault{Tool: "list_irrigation_zones", Delay: time.Hour, Times: -1})
		began := time.Now()
		assert.Contains(t, ask(t, ts, "stop_irrigation_zone", `{"zone_id":"`+zone+`"}`).Summary, "could not be named")
		assert.Less(t, time.Since(began), time.Second)
		assert.Contains(t, ask(t, ts, "run_irrigation_zone", `{"zone_id":"`+zone+`","minutes":1}`).Summary,
			"could not be named")
		assert.Less(t, time.Since(began), 11*time.Second)

		writer := toolset(t, srv.ClientWithKey(srv.NewKey(casa.ScopeRecordWrite)), agent.WithDeferredApproval())
		assert.Contains(t, ask(t, writer, "update_task", `{"task_id":"t","status":"done"}`).Summary, "could not be named")
	})
}

func TestATextTooLongForAnIDIsNotLookedFor(t *testing.T) {
	id := strings.Repeat("a", 201)
	client := fixedAnswer(`{"ok":true,"result":"Deck ` + id + `"}`).client()
	assert.Contains(t,
		ask(t, toolset(t, client, agent.WithDeferredApproval()), "update_task",
			`{"task_id":"`+id+`","status":"done"}`).Summary, "could not be named")
}

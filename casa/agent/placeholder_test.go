package agent_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
)

func TestPlaceholdersAreNotSent(t *testing.T) {
	srv := sandbox(t)
	ts := toolset(t, srv.Client(), agent.WithoutApproval(), agent.WithFiles(receipts()))
	for _, tc := range [][3]string{
		{"update_task", `{"task_id":"t","status":"done","title":"","description":""}`, `{"task_id":"t","status":"done"}`},
		{
			"update_task",
			`{"task_id":"t","status":"done","title":" \n\u200b","description":"null","due_at":"N/A","priority":"none","clear":[""]}`,
			`{"task_id":"t","status":"done"}`,
		},
		{
			"update_task",
			`{"task_id":"t","status":"done","title":[],"description":{},"due_at":"1970-01-01T00:00:00Z","priority":false}`,
			`{"task_id":"t","status":"done"}`,
		},
		{"create_task", `{"title":"a","due_at":"","priority":"","files":[],"copy":0}`, `{"title":"a"}`},
		{
			"create_task",
			`{"title":"b","due_at":"0000-00-00","item_id":"00000000-0000-0000-0000-000000000000","room_id":0,"home":"<none>","files":["none"]}`,
			`{"title":"b"}`,
		},
		{"create_contact", `{"name":"c","rating":0,"company":"undefined","phone":false}`, `{"name":"c"}`},
		{
			"create_service",
			`{"name":"d","cost":"","autopay":"unknown","renewal_date":"YYYY-MM-DD","status":"-"}`,
			`{"name":"d"}`,
		},
		{"create_folder", `{"name":"e","files":[],"colour":null}`, `{"name":"e"}`},
		{"list_notes", `{"limit":0}`, `{}`},
		{"list_notes", `{"limit":-1}`, `{}`},
		{"list_expenses", `{"year":"0"}`, `{}`},
		{"search_inventory", `{"query":"N/A","category":"none"}`, `{}`},
		{"create_room", `{"name":"Den","dimensions_sqft":0}`, `{"name":"Den"}`},
		{"create_floor", `{"name":"Cellar","level":-1,"area_sqft":-1,"notes":""}`, `{"name":"Cellar","level":-1}`},
		{"create_service", `{"name":"f","cost":"NaN"}`, `{"name":"f"}`},
		{"create_task", `{"title":"g","due_at":"1900-01-01T00:00:00Z","item_id":"Not mentioned"}`, `{"title":"g"}`},
		{"create_inventory_item", `{"name":"i","purchase_date":"1899-12-30 00:00:00"}`, `{"name":"i"}`},

		// These are meant.
		{"create_task", `{"title":"h","home":"Nan"}`, `{"title":"h","home":"Nan"}`},
		{"stop_irrigation_zone", `{"zone":"Keep"}`, `{"zone":"Keep"}`},
		{"search_inventory", `{"query":"string"}`, `{"query":"string"}`},
		{"create_contact", `{"name":"Nan","notes":"None"}`, `{"name":"Nan","notes":"None"}`},
		{"create_floor", `{"name":"Ground","level":0,"notes":""}`, `{"name":"Ground","level":0}`},
		{"create_expense", `{"amount":0,"category":"other"}`, `{"amount":0,"category":"other"}`},
		{"update_expense", `{"expense_id":"e","payee":"Ace","amount":0}`, `{"expense_id":"e","payee":"Ace","amount":0}`},
		{"update_service", `{"service_id":"s","autopay":false}`, `{"service_id":"s","autopay":false}`},
		{"update_inventory_item", `{"item_id":"i","serial_number":"N/A"}`, `{"item_id":"i","serial_number":"N/A"}`},
		{"update_task", `{"task_id":"t","clear":["description"]}`, `{"task_id":"t","description":""}`},
		{
			"update_service",
			`{"service_id":"s","clear":"notes","notes":"","cost":0}`,
			`{"service_id":"s","notes":"","cost":0}`,
		},
	} {
		out := call(t, ts, tc[0], tc[1])
		require.NotNil(t, out.Result, out.Text)
		assert.JSONEq(t, tc[2], lastArgs(srv))
	}
}

func TestWhatMayBeAPlaceholderIsRejectedBeforeAnyoneIsAsked(t *testing.T) {
	srv, owner := sandbox(t), &person{approves: true}
	ts := toolset(t, srv.Client(), owner.option())
	for _, tc := range [][3]string{
		{
			"update_expense",
			`{"expense_id":"e","payee":"Ace","description":"","amount":0}`,
			"amount is 0 beside empty fields",
		},
		{"update_expense", `{"expense_id":"e","payee":"Ace","clear":[],"amount":"0.00"}`, "amount is 0"},
		{"update_expense", `{"expense_id":"e","payee":"Ace","spent_at":null,"amount":-1}`, "amount is -1"},
		{"update_service", `{"service_id":"s","cost":5,"status":"","autopay":false}`, "autopay is false"},
		{"update_contact", `{"contact_id":"c","phone":"1","notes":"N/A"}`, "notes looks like a placeholder"},
		{"update_note", `{"note_id":"n","title":"a","body":"(unchanged)"}`, "body looks like a placeholder"},
		{
			"create_expense",
			`{"amount":1,"category":"other","payee":"","spent_at":"1970-01-01"}`,
			"spent_at is 1970-01-01",
		},
		{"update_note", `{"note_id":"n","title":"a","body":"[keep existing]"}`, "body looks like a placeholder"},
		{"update_contact", `{"contact_id":"c","phone":"1","address":"Don't change"}`,
			"address looks like a placeholder"},
		{"update_service", `{"service_id":"s","phone":"","renewal_date":"1900-01-01"}`, "renewal_date is 1900-01-01"},
		{"create_service", `{"name":"a","notes":"","cost":-1}`, "cost is -1"},
		{"create_calendar_event", `{"title":"a","starts_at":"Oct 3, 2026 14:00-16:00"}`, "its end in ends_at"},
		{"update_task", `{"task_id":"t","due_at":null}`, "no way to clear a date"},
		{"update_task", `{"task_id":"t","description":""}`, "list its name in clear"},
		{"update_task", `{"task_id":"t"}`, "nothing would change"},
		{"update_task", `{"task_id":"t","clear":["due_at"]}`, `"due_at" cannot be emptied`},
		{"update_task", `{"task_id":"t","clear":["description"],"description":"a"}`, "both given a value"},
		{"update_task", `{"task_id":"none","status":"done"}`, "task_id is required"},
	} {
		out := call(t, ts, tc[0], tc[1])
		assert.Contains(t, out.Text, tc[2])
		require.ErrorIs(t, out.Err, casa.ErrInvalid)
	}
	assert.Empty(t, owner.asked)
	assert.Empty(t, srv.Calls())
}

func TestAnUpdateWithOnlyPlaceholdersIsNeverSent(t *testing.T) {
	srv := sandbox(t)
	ts := toolset(t, srv.Client(), agent.WithoutApproval())
	zeros := map[string]any{"string": "", "number": 0, "integer": 0, "boolean": false, "array": []any{}}
	updates := 0
	for _, tool := range ts.Tools() {
		var schema plainSchema
		require.NoError(t, json.Unmarshal(tool.InputSchema, &schema))
		if schema.Properties["clear"].Type == "" {
			continue
		}
		updates++
		for _, placeholder := range []any{nil, "", " ", "null", "None", "N/A", "-", "string", 0, false, []any{}, zeros} {
			args := map[string]any{}
			for name, p := range schema.Properties {
				args[name] = placeholder
				if assert.ObjectsAreEqual(placeholder, zeros) {
					args[name] = zeros[p.Type]
				}
			}
			args[schema.Required[0]] = "an-id"
			out := call(t, ts, tool.Name, string(must(json.Marshal(args))))
			assert.Equal(t, agent.StatusNotSent, out.Status, "%s %v", tool.Name, placeholder)
		}
	}
	assert.NotZero(t, updates)
	assert.Empty(t, srv.Calls())
}

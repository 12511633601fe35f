package agent_test

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
)

func TestArgumentsAsModelsWriteThem(t *testing.T) {
	srv := sandbox(t)
	ts := toolset(t, srv.Client(), agent.WithoutApproval())
	for i, tc := range []struct{ tool, written, sent string }{
		{"list_tasks", ``, `{}`},
		{"list_tasks", `""`, `{}`},
		{"list_tasks", `null`, `{}`},
		{"list_tasks", `{"home":"","status":" ALL"}`, `{"status":"all"}`},
		{"list_tasks", `"{\"status\":\"done\"}"`, `{"status":"done"}`},
		{"create_note", `{"body":"\ud83c\udfe0 \"a\":1\n","title":"body"}`, `{"body":"🏠 \"a\":1\n","title":"body"}`},
		{"list_notes", `{"limit":5.0}`, `{"limit":5}`},
		{
			"create_floor", `{"name":" Cellar ","level":"-1","area_sqft":1.2e3}`,
			`{"area_sqft":1200,"level":-1,"name":" Cellar "}`,
		},
		{
			"create_expense", `{"amount":"1234567.890","category":"HVAC","is_investment":"False"}`,
			`{"amount":1234567.89,"category":"hvac","is_investment":false}`,
		},
		{
			"create_inventory_item", `{"name":"a","serial_number":12345678901234567890,"is_smart":1}`,
			`{"is_smart":true,"name":"a","serial_number":"12345678901234567890"}`,
		},
		{
			"update_task", `{"task_id":"t","title":null,"due_at":"2026-10-01T09:30-07:00"}`,
			`{"due_at":"2026-10-01T09:30-07:00","task_id":"t"}`,
		},
	} {
		out := call(t, ts, tc.tool, tc.written)
		require.NotNil(t, out.Result, out.Text)
		assert.Equal(t, tc.sent, string(srv.Calls()[i].Args))
	}
}

func TestBadArgumentsAreNamedBeforeAnyoneIsAsked(t *testing.T) {
	srv, owner := sandbox(t), &person{approves: true}
	ts := toolset(t, srv.Client(), owner.option())
	for _, tc := range []struct{ tool, written, told string }{
		{
			"create_task", `{"title":"a","due_date":"2026-10-01"}`,
			`"due_date" is not an argument (did you mean due_at?)`,
		},
		{"create_task", `{"title":"a","roomId":"r"}`, `did you mean room_id?`},
		{"create_task", `{"title":null}`, "title is required"},
		{"create_task", `{"title":["a"]}`, "title must be a string"},
		{"create_task", `{"title":"a","priority":"urgent"}`, "priority must be one of: low, medium, high"},
		{"create_task", `{"title":"a","due_at":"tomorrow"}`, "due_at must be a real date or time, such as"},
		{"create_task", `{"title":"a","title":"b"}`, `"title" is given twice`},
		{"create_task", `{"title":{"a":[1]},"t\u0069tle":"b"}`, `"title" is given twice`},
		{"create_task", `"{\"title\":\"\ufffd\\ud83d\"}"`, "surrogate"},
		{"create_task", `{"title":"a","due_at":"2026-10-01T9:30"}`, "due_at must be"},
		{"create_task", `{"title":"a","due_at":"2026-10-01T09:30:00+24:60"}`, "due_at must be"},
		{"create_task", `{"title":"\ud83d"}`, "surrogate"},
		{"create_task", "{\"title\":\"\xff\"}", "UTF-8"},
		{"create_task", `{"title":"a"`, "one JSON object"},
		{"create_task", `{"title":"a"}{"title":"b"}`, "one JSON object"},
		{"create_task", `["a"]`, "one JSON object"},
		{"create_task", `{"title":"a","files":["a.pdf"]}`, "cannot attach files"},
		{"create_task", `{"title":"a","ownerConfirmed":true}`, "is not an argument"},
		{"create_expense", `{"category":"other"}`, "amount is required"},
		{"create_expense", `{"amount":"1,234","category":"other"}`, "amount must be"},
		{"create_expense", `{"amount":"NaN","category":"other"}`, "amount must be"},
		{"create_expense", `{"amount":"0x10","category":"other"}`, "amount must be"},
		{"create_expense", `{"amount":9007199254740993,"category":"other"}`, "amount must be"},
		{
			"create_expense", `{"amount":1,"category":"other","spent_at":"2026-02-30"}`,
			"spent_at must be a real calendar date",
		},
		{
			"create_expense", `{"amount":1,"category":"other","is_investment":"maybe"}`,
			"is_investment must be true or false",
		},
		{"run_irrigation_zone", `{"minutes":2.5}`, "minutes must be a whole number"},
		{"run_irrigation_zone", `{"minutes":"600"}`, "minutes must be from 1 to 180"},
		{"run_irrigation_zone", `{"minutes":10}`, "zone or zone_id is required"},
		{"run_irrigation_zone", `{"minutes":10,"zone":"N/A","zone_id":""}`, "zone or zone_id is required"},
		{"create_expense", `{"amount":1,"category":"other","spent_at":"0202-05-10"}`, "spent_at"},
		{"create_task", `{"title":"a","due_at":"2027-02-07T09:00:00"}`, "time zone is not known"},
		{"create_task", `{"title":"a","copy":"two"}`, "copy must be a whole number"},
		{
			"create_folder", `{"name":"a","files":["a.pdf"]}`,
			"use attach_file to put them on a record or upload_to_files",
		},
		{"create_task", `{"title":` + strings.Repeat("[", 9990) + strings.Repeat("]", 9990) + `}`, "limit of 8 levels"},
		{"create_task", `{"title":"` + strings.Repeat("a", agent.MaxArgumentBytes) + `"}`, "limit of 256 KiB"},
		{"list_notes", `{"limit":31}`, "limit must be from 1 to 30"},
	} {
		out := call(t, ts, tc.tool, tc.written)
		assert.True(t, out.IsError)
		assert.Contains(t, out.Text, tc.told)
		require.ErrorIs(t, out.Err, casa.ErrInvalid)
	}
	assert.Empty(t, owner.asked)
	assert.Empty(t, srv.Calls())
}

func TestATimeOfDayGetsTheOffsetOfItsOwnDate(t *testing.T) {
	srv := sandbox(t)
	ts := toolset(t, srv.Client(), agent.WithLocation(must(time.LoadLocation("America/Los_Angeles"))))
	for written, sent := range map[string]string{
		"2027-02-07T09:00:00":       "2027-02-07T09:00:00-08:00",
		"2027-07-07T09:00":          "2027-07-07T09:00:00-07:00",
		"2027-03-14T03:00":          "2027-03-14T03:00:00-07:00",
		"2027-07-07T09:00:00+01:00": "2027-07-07T09:00:00+01:00",
		"2027-07-07":                "2027-07-07",
	} {
		require.NoError(t, call(t, ts, "create_task", `{"title":"a","due_at":"`+written+`"}`).Err)
		assert.JSONEq(t, `{"title":"a","due_at":"`+sent+`"}`, lastArgs(srv))
	}
	assert.Contains(t, call(t, ts, "create_task", `{"title":"a","due_at":"2027-03-14T02:30"}`).Text, "clocks skip")
	assert.Contains(t, call(t, ts, "create_task", `{"title":"a","due_at":"2027-11-07T01:30"}`).Text,
		"2027-11-07T01:30:00-07:00 or 2027-11-07T01:30:00-08:00")
	assert.Len(t, srv.Calls(), 5)
}

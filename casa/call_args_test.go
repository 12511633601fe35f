package casa_test

import (
	"encoding/json"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
)

func TestValuesArriveAsGiven(t *testing.T) {
	c, seen := recording(t)
	ctx := t.Context()
	west, east := time.FixedZone("", -8*3600), time.FixedZone("", 13*3600)
	due := func(w casa.When) error {
		return errOf(c.UpdateTask(ctx, casa.UpdateTaskArgs{TaskID: "t", DueAt: w}))
	}
	spent := func(d casa.Date) error {
		return errOf(c.UpdateExpense(ctx, casa.UpdateExpenseArgs{ExpenseID: "e", SpentAt: d}))
	}
	for i, tc := range []struct {
		err  error
		want string
	}{
		{
			errOf(c.CreateExpense(ctx, casa.CreateExpenseArgs{Amount: 1234567.89, Category: "newer"})),
			`{"amount":1234567.89,"category":"newer"}`,
		},
		{
			errOf(c.Call(ctx, "create_expense", casa.CreateExpenseArgs{Category: casa.ExpenseCategoryHVAC})),
			`{"amount":0,"category":"hvac"}`,
		},
		{
			errOf(c.UpdateExpense(ctx, casa.UpdateExpenseArgs{
				ExpenseID: "e", Amount: new(0.0), IsInvestment: new(false), Payee: new(""),
			})),
			`{"amount":0,"expense_id":"e","is_investment":false,"payee":""}`,
		},
		{errOf(c.CreateFloor(ctx, casa.CreateFloorArgs{Name: "Ground", Level: new(0)})), `{"level":0,"name":"Ground"}`},
		{errOf(c.ListNotes(ctx, casa.ListNotesArgs{Limit: 500})), `{"limit":500}`},
		{spent(casa.NewDate(2028, 2, 29)), `{"expense_id":"e","spent_at":"2028-02-29"}`},
		{spent(casa.Date{Time: time.Date(2026, 3, 1, 23, 30, 0, 0, west)}), `{"expense_id":"e","spent_at":"2026-03-01"}`},
		{spent(casa.Date{Time: time.Date(2026, 3, 1, 0, 30, 0, 0, east)}), `{"expense_id":"e","spent_at":"2026-03-01"}`},
		{due(casa.On(2026, 10, 1)), `{"due_at":"2026-10-01","task_id":"t"}`},
		{
			due(casa.At(time.Date(2026, 10, 1, 0, 0, 0, 5e8, east))),
			`{"due_at":"2026-10-01T00:00:00.5+13:00","task_id":"t"}`,
		},
		{
			due(casa.At(time.Date(2026, 10, 1, 0, 0, 30, 0, time.FixedZone("", 30)))),
			`{"due_at":"2026-10-01T00:00:00Z","task_id":"t"}`,
		},
		{
			errOf(c.Call(ctx, "new_tool", json.RawMessage(`{"n": 12345678901234567890.10}`))),
			`{"n":12345678901234567890.10}`,
		},
		{errOf(c.Call(ctx, "new_tool", map[string]string{"s": "\ufffd"})), "{\"s\":\"\ufffd\"}"},
		{errOf(c.Call(ctx, "new_tool", map[string]string{"s": `\ufffd "\\ufffd"`})), `{"s":"\\ufffd \"\\\\ufffd\""}`},
		{errOf(c.Call(ctx, "new_tool", json.RawMessage(`{"s":"\ufffd"}`))), `{"s":"\ufffd"}`},
		{errOf(c.Call(ctx, "new_tool", casa.CreateCalendarEventArgs{Title: "a"})), `{"title":"a"}`},
		{
			errOf(c.Call(ctx, "new_tool", casa.CreateMortgageArgs{})),
			`{"interest_rate_pct":0,"original_principal":0,"term_months":0}`,
		},
		{errOf(c.Call(ctx, "new_tool", nil)), `{}`},
	} {
		require.NoError(t, tc.err, tc.want)
		assert.Equal(t, tc.want, string(seen.all()[i].Args))
	}
}

type latin1Text struct{}

func (latin1Text) MarshalText() ([]byte, error) { return []byte("caf\xe9"), nil }

func TestLocalRefusalsNameTheField(t *testing.T) {
	c, seen := recording(t)
	ctx := t.Context()
	loop := map[string]any{}
	loop["a"], loop["b"] = loop, loop
	for _, tc := range []struct {
		want string
		err  error
	}{
		{"title is required", errOf(c.CreateTask(ctx, casa.CreateTaskArgs{Title: " \n"}))},
		{"title is not valid UTF-8", errOf(c.CreateTask(ctx, casa.CreateTaskArgs{Title: "caf\xe9"}))},
		{
			"due_at must be a real date",
			errOf(c.CreateTask(ctx, casa.CreateTaskArgs{Title: "a", DueAt: casa.On(2026, 2, 30)})),
		},
		{
			"spent_at must be a real calendar date",
			errOf(c.UpdateExpense(ctx, casa.UpdateExpenseArgs{ExpenseID: "e", SpentAt: casa.NewDate(2026, 13, 1)})),
		},
		{
			"amount must be a finite number",
			errOf(c.CreateExpense(ctx, casa.CreateExpenseArgs{Amount: math.NaN(), Category: "other"})),
		},
		{
			"cost must be a finite number",
			errOf(c.CreateService(ctx, casa.CreateServiceArgs{Name: "a", Cost: new(math.Inf(1))})),
		},
		{"minutes must be from 1 to 180", errOf(c.RunIrrigationZone(ctx, casa.RunIrrigationZoneArgs{Minutes: 181}))},
		{
			"zone or zone_id is required",
			errOf(c.RunIrrigationZone(ctx, casa.RunIrrigationZoneArgs{Zone: " ", Minutes: 10})),
		},
		{
			"amount is required and was left at zero; Client.Call sends a true zero",
			errOf(c.CreateExpense(ctx, casa.CreateExpenseArgs{Category: "other"})),
		},
		{
			"spent_at must be in a year from 1500 to 2200",
			errOf(c.UpdateExpense(ctx, casa.UpdateExpenseArgs{ExpenseID: "e", SpentAt: casa.NewDate(202, 5, 10)})),
		},
		{
			"due_at must be in a year from",
			errOf(c.CreateTask(ctx, casa.CreateTaskArgs{Title: "a", DueAt: casa.At(time.Date(3026, 1, 1, 9, 0, 0, 0, time.UTC))})),
		},
		{"year must be from 1500 to 2200", errOf(c.ListExpenses(ctx, casa.ListExpensesArgs{Year: 26}))},
		{"at least one attachment", errOf(c.UploadToFiles(ctx, casa.UploadToFilesArgs{}))},
		{
			"target_id is required unless target_type is home",
			errOf(c.AttachFile(ctx, casa.AttachFileArgs{TargetType: casa.TargetTypeItem}, attach(t, "a", []byte("a")))),
		},
		{
			"correlationId is longer than the limit of 200",
			write(ctx, c, casa.WithCorrelationID(strings.Repeat("é", 201))),
		},
		{
			"suggestion is longer than the limit of 2000",
			errOf(c.SuggestMemory(ctx, casa.SuggestMemoryArgs{Suggestion: strings.Repeat("é", 2001)})),
		},
		{
			"source is longer than the limit of 60",
			errOf(c.SuggestMemory(ctx, casa.SuggestMemoryArgs{Suggestion: "a", Source: strings.Repeat("é", 61)})),
		},
		{"neither attachments", suggest(ctx, c, attach(t, "a", []byte("a")))},
		{"tool must be", errOf(c.Call(ctx, "", nil))},
		{"JSON object", errOf(c.Call(ctx, "x", `{"a":1}`))},
		{"JSON object", errOf(c.Call(ctx, "x", []byte(`{"a":1}`)))},
		{`not valid UTF-8: "C:\\\ufffd`, errOf(c.Call(ctx, "x", map[string]any{"paths": []string{"a", "C:\\\xff"}}))},
		{"not valid UTF-8", errOf(c.Call(ctx, "x", map[string]int{"\xff": 1}))},
		{`not valid UTF-8: "caf`, errOf(c.Call(ctx, "x", map[string]any{"note": latin1Text{}}))},
		{"not valid UTF-8", errOf(c.Call(ctx, "x", struct {
			Note string `json:"note,string"`
		}{"caf\xe9"}))},
		{"must be in a year from", errOf(c.Call(ctx, "x", map[string]any{"on": new(casa.NewDate(26, 5, 10))}))},
		{"encountered a cycle", errOf(c.Call(ctx, "x", loop))},
		{"args is not valid UTF-8", errOf(c.Call(ctx, "x", json.RawMessage("{\"a\":\"\xff\"}")))},
		{"must be a real calendar date", errOf(c.Call(ctx, "x", &casa.CreateTaskArgs{DueAt: casa.On(2026, 4, 31)}))},
	} {
		require.ErrorIs(t, tc.err, casa.ErrInvalid, tc.want)
		require.ErrorContains(t, tc.err, tc.want)
		require.NotErrorIs(t, tc.err, casa.ErrOutcomeUnknown)
		assert.NotEmpty(t, as[*casa.CallError](t, tc.err).CorrelationID)
	}
	assert.Empty(t, seen.all())
}

func TestLimitsAreInclusiveAndCountCodePoints(t *testing.T) {
	c, _ := recording(t)
	ctx := t.Context()
	require.NoError(t, write(ctx, c, casa.WithCorrelationID(strings.Repeat("🏠", 200))))
	longest := casa.SuggestMemoryArgs{Suggestion: strings.Repeat("🏠", 2000), Source: strings.Repeat("é", 60)}
	require.NoError(t, errOf(c.SuggestMemory(ctx, longest)))
	require.NoError(t, errOf(c.RunIrrigationZone(ctx, casa.RunIrrigationZoneArgs{Zone: "Roses", Minutes: 180})))
	require.NoError(t, errOf(c.StopIrrigationZone(ctx, casa.StopIrrigationZoneArgs{})),
		"the guide requires no zone of a stop")
	require.NoError(t,
		errOf(c.AttachFile(ctx, casa.AttachFileArgs{TargetType: casa.TargetTypeHome}, attach(t, "a", []byte("a")))))
}

func TestDefaultHomeThroughCall(t *testing.T) {
	c, seen := recording(t, casa.WithHome("Maple"))
	assert.Equal(t, "Maple", c.Home())
	mine := map[string]string{"home": ""}
	for i, tc := range []struct {
		tool string
		args any
		want string
	}{
		{"list_tasks", mine, `{"home":"Maple"}`},
		{"list_tasks", json.RawMessage(`{"home":null}`), `{"home":"Maple"}`},
		{"list_tasks", casa.ListTasksArgs{Home: "Lake"}, `{"home":"Lake"}`},
		{"new_tool", nil, `{}`},
	} {
		require.NoError(t, errOf(c.Call(t.Context(), tc.tool, tc.args)))
		assert.JSONEq(t, tc.want, string(seen.all()[i].Args))
	}
	assert.Empty(t, mine["home"], "the caller's map is left alone")
}

func TestArgumentsOverTheLimitAreNotSent(t *testing.T) {
	client, seen := recording(t)
	half, whole := strings.Repeat("x", casa.MaxArgumentBytes/2), strings.Repeat("x", casa.MaxArgumentBytes+1)
	for _, err := range []error{
		errOf(client.CreateNote(t.Context(), casa.CreateNoteArgs{Body: whole})),
		errOf(client.CreateTask(t.Context(), casa.CreateTaskArgs{Title: half, Home: half})),
		errOf(client.Call(t.Context(), "create_note", map[string]string{"body": whole})),
	} {
		require.ErrorIs(t, err, casa.ErrInvalid)
		require.ErrorContains(t, err, "limit of 1 MiB")
	}
	assert.Empty(t, seen.all())
	require.NoError(t,
		errOf(client.CreateNote(t.Context(), casa.CreateNoteArgs{Body: half}, attach(t, "a.txt", []byte(whole)))))
}

func TestOptionalEscapesDoNotCountTowardsTheLimit(t *testing.T) {
	client, seen := recording(t)
	for _, text := range []string{"<", ">", "&", "\u2028", "\u2029"} {
		body := "x" + strings.Repeat(text, (casa.MaxArgumentBytes-100)/len(text))
		require.NoError(t, errOf(client.CreateNote(t.Context(), casa.CreateNoteArgs{Body: body})))
		require.NoError(t, errOf(client.Call(t.Context(), "create_note", map[string]string{"body": body})))
	}
	assert.Len(t, seen.all(), 10)

	spelledOut := strings.Repeat(`\u003c`, casa.MaxArgumentBytes/6)
	require.ErrorIs(t, errOf(client.Call(t.Context(), "create_note", map[string]string{"body": spelledOut})), casa.ErrInvalid)
}

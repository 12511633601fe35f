package casatest_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// Every tool runs with every argument, in an order in which the ids exist.
func TestEveryToolWorksOnStoredRecords(t *testing.T) {
	a := open(t)
	ids := map[string]string{"zone": a.AddZone("", "Lawn"), "memory": a.AddMindPage("Garden", "Roses.")}
	rank := func(tool *spec.Tool) int {
		return slices.Index([]bool{
			tool.Name == "create_floor", tool.Name == "create_room", tool.Name == "create_inventory_item",
			tool.Name == "create_contact",
			tool.Creates(), tool.Writes, true,
		}, true)
	}
	tools := slices.SortedStableFunc(slices.Values(spec.Tools), func(x, y *spec.Tool) int { return rank(x) - rank(y) })
	tools = slices.DeleteFunc(tools, func(tool *spec.Tool) bool { return tool.Record == "" })
	writes := 0
	for _, tool := range tools {
		args := spec.Args{}
		for _, p := range tool.Params {
			switch {
			case p.Name == "home" || !tool.Writes && !p.Required || p.RefersTo != "" && ids[p.RefersTo] == "":
			case p.Name == "target_id":
				args[p.Name] = ids["item"]
			case p.RefersTo != "":
				args[p.Name] = ids[p.RefersTo]
			case p.Enum != nil:
				args[p.Name] = p.Enum[0]
			default:
				args[p.Name] = map[spec.Kind]any{
					spec.Text: tool.Name, spec.Number: 4.5, spec.Integer: 3.0, spec.Boolean: true,
					spec.Date: time.Now().Format(time.DateOnly), spec.When: "2199-01-01",
				}[p.Kind]
			}
		}
		encoded, err := json.Marshal(args)
		require.NoError(t, err)
		opts := []casa.CallOption{casa.WithCorrelationID(tool.Name), casa.WithOwnerConfirmed()}
		if tool.NeedsFiles {
			opts = append(opts, a.file("manual.pdf", "%PDF-1.7"))
		}
		res := a.call(tool.Name, string(encoded), opts...)
		require.NoError(t, res.Err())

		switch {
		case res.Created != nil:
			ids[tool.Record] = res.Created.ID
		case strings.HasPrefix(tool.Name, "update_"):
			records := a.Records(tool.Record)
			stored := records[slices.IndexFunc(records, func(r casatest.Record) bool { return r.ID == ids[tool.Record] })]
			maps.DeleteFunc(args, func(_ string, v any) bool { return v == stored.ID })
			assert.Subset(t, stored.Fields, map[string]any(args), tool.Name)
		case tool.Name == "list_recent_activity":
			assert.Contains(t, res.Text, a.Activity()[writes-1].ID)
		case tool.Name == "list_irrigation_runs":
			assert.Contains(t, res.Text, "zone: Lawn")
		case !tool.Writes && !tool.SpendsAI:
			assert.Contains(t, res.Text, a.Records(tool.Record)[0].ID, tool.Name)
		}
		assert.Equal(t, tool.Capability == "create", res.Created != nil, tool.Name)
		if tool.Writes {
			writes++
			entry := a.Activity()[writes-1]
			assert.Equal(t, casatest.Entry{
				ID: entry.ID, Home: casatest.DefaultHome, Tool: tool.Name, CorrelationID: tool.Name, OwnerConfirmed: true,
			}, entry)
		}
	}
	assert.Len(t, a.Activity(), writes)
}

// shows asserts that text has exactly the wanted ids of all, in that order.
func shows(t *testing.T, text string, all []string, want ...int) {
	t.Helper()
	var got []int
	for i, id := range all {
		if strings.Contains(text, id) {
			got = append(got, i)
		}
	}
	slices.SortFunc(got, func(i, j int) int { return strings.Index(text, all[i]) - strings.Index(text, all[j]) })
	assert.Equal(t, want, got, text)
}

// A bubble's clock starts on 2000-01-01.
func TestFiltersAndLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := open(t)
		time.Sleep((30*24 + 12) * time.Hour) // midday, UTC, on January 31

		items := []string{
			a.create("create_inventory_item", `{"name":"Fridge","make":"Polar","category":"Appliance"}`),
			a.create("create_inventory_item", `{"name":"Drill"}`),
		}
		shows(t, a.do("search_inventory", `{"query":"POL"}`), items, 0)
		shows(t, a.do("search_inventory", `{"category":"Appl"}`), items)

		services := []string{
			a.create("create_service", `{"name":"Water"}`), a.create("create_service", `{"name":"TV","status":"paused"}`),
		}
		shows(t, a.do("list_services", `{}`), services, 0)

		dated := []string{
			a.create("create_task", `{"title":"a","due_at":"2000-03-01"}`), a.create("create_task", `{"title":"b"}`),
			a.create("create_calendar_event", `{"title":"c","starts_at":"2000-02-10T09:00:00Z"}`),
			a.create("create_calendar_event", `{"title":"d","starts_at":"2000-01-10"}`),
		}
		a.do("update_task", `{"task_id":%q,"status":"done"}`, dated[1])
		shows(t, a.do("list_tasks", `{}`), dated, 0)
		shows(t, a.do("list_tasks", `{"status":"all"}`), dated, 0, 1)
		shows(t, a.do("list_calendar_events", `{}`), dated, 2)
		assert.Contains(t, a.do("list_calendar_events", `{}`), "- task; title: a",
			"a task is on the calendar, without its id")
		a.do("update_calendar_event", `{"event_id":%q,"status":"cancelled"}`, dated[2])
		shows(t, a.do("list_calendar_events", `{}`), dated)

		var notes, expenses []string
		for i := range 32 {
			notes = append(notes, a.create("create_note", `{"body":"n"}`))
			expenses = append(expenses, a.create("create_expense", `{"amount":%d.25,"category":"roof"}`, i))
		}
		shows(t, a.do("list_notes", `{"limit":2}`), notes, 31, 30)
		assert.Contains(t, a.do("list_notes", `{"limit":500}`), "Found 30")
		assert.Contains(t, a.do("list_recent_activity", `{}`), "Found 15")
		shows(t, a.do("list_expenses", `{}`), expenses, 31, 30, 29, 28, 27)
		assert.Contains(t, a.do("list_expenses", `{}`), "roof: $504.00")
		shows(t, a.do("list_expenses", `{"year":1999}`), expenses)

		statusByEnd := map[string]string{"2000-01-01": "expired", "2000-02-10": "expiring", "2001-01-01": "active"}
		for end, want := range statusByEnd {
			a.create("create_warranty", `{"item_id":%q,"end_date":%q}`, items[0], end)
			assert.Contains(t, a.do("list_warranties", `{}`), end+"; cover: "+want)
		}
	})
}

func TestMaintenance(t *testing.T) {
	a := open(t)
	plans := []string{
		a.create("create_maintenance_plan", `{"title":"Gutters","every_n":1,"unit":"month","starts_on":"2020-01-31"}`),
		a.create("create_maintenance_plan", `{"title":"Filter","every_n":2,"unit":"week"}`),
		a.create("create_maintenance_plan", `{"title":"Pool","every_n":1,"unit":"year"}`),
	}
	a.do("update_maintenance_plan", `{"plan_id":%q,"active":false}`, plans[2])
	shows(t, a.do("list_maintenance", `{}`), plans, 0, 1)
	shows(t, a.do("list_maintenance", `{"filter":"all"}`), plans, 0, 1, 2)
	shows(t, a.do("list_maintenance", `{"filter":"due"}`), plans, 0)
	assert.Contains(t, a.do("list_maintenance", `{"filter":"overdue"}`), "next_due: 2020-02-29")

	a.do("complete_maintenance", `{"plan_id":%q,"cost":180,"vendor":"Gutter Co"}`, plans[0])
	shows(t, a.do("list_maintenance", `{"filter":"due"}`), plans)
	assert.Subset(t, a.Records("expense")[0].Fields, map[string]any{"amount": 180.0, "payee": "Gutter Co"})
}

func TestRefusals(t *testing.T) {
	a := open(t, casatest.WithHomes("Maple", "Lake"))
	const loan = `{"home":%q,"original_principal":1,"interest_rate_pct":0,"term_months":1,"start_date":"2020-01-01"}`
	mortgage := a.create("create_mortgage", loan, "Maple")
	a.create("create_mortgage", loan, "Lake")
	item := a.create("create_inventory_item", `{"home":"Maple","name":"a"}`)

	assert.Contains(t, a.refuses("create_mortgage", loan, "Maple"), "already")
	assert.Contains(t, a.refuses("list_tasks", `{}`), "which home")
	assert.Contains(t, a.refuses("list_tasks", `{"home":"Elm"}`), "no home")
	assert.Contains(t, a.refuses("update_task", `{"task_id":%q}`, item), "no task")
	assert.Contains(t, a.refuses("create_warranty", `{"home":"Lake","item_id":%q}`, item), "no item")
	assert.Contains(t, a.refuses("create_task", `{"home":"Lake","title":"a","priority":"urgent"}`), "one of")

	a.Deny("Maple", "tools.mortgage", "edit")
	assert.Contains(t, a.refuses("update_mortgage", `{"mortgage_id":%q,"lender":5}`, mortgage), "may not edit")
	assert.Contains(t, a.do("get_mortgage", `{"home":"Maple"}`), mortgage)
	assert.Len(t, a.Activity(), 3)
	assert.Panics(t, func() { a.Deny("Maple", "mortgage", "edit") })
}

func TestIrrigation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := open(t)
		front := a.AddZone("", "Front lawn")
		a.AddZone("", "Back lawn")
		assert.Contains(t, a.refuses("run_irrigation_zone", `{"zone":"lawn","minutes":5}`), "which zone")
		assert.Contains(t, a.refuses("run_irrigation_zone", `{"zone":"roses","minutes":5}`), "no zone")

		a.do("run_irrigation_zone", `{"zone":"the back lawn","minutes":5}`)
		a.do("run_irrigation_zone", `{"zone_id":%q,"minutes":20}`, front)
		time.Sleep(10 * time.Minute)
		assert.Equal(t, []string{"Front lawn"}, a.Watering())
		a.do("stop_irrigation_zone", `{}`)
		assert.Empty(t, a.Watering())
		assert.Contains(t, a.do("list_irrigation_runs", `{}`), "completed")
		assert.NotContains(t, a.do("list_irrigation_runs", `{"zone_id":%q}`, front), "completed")
	})
}

func TestControllers(t *testing.T) {
	a := open(t)
	front := a.AddController("", "Front", casatest.Zone{Name: "Lawn", Areas: []string{"yard", "verge"}},
		casatest.Zone{Name: "Roses"})
	a.AddController("", "Back", casatest.Zone{Name: "Orchard"}, casatest.Zone{Name: "Pond", Disabled: true})
	day := func(n int) time.Time { return time.Date(2020, time.July, n, 0, 0, 0, 0, time.UTC) }
	a.AddRun(front[0], casatest.Run{Day: day(9), Minutes: 15, SkippedFor: "wind"})
	a.AddRun(front[0], casatest.Run{Day: day(2), Minutes: 12})

	assert.Contains(t, a.do("list_irrigation_zones", `{}`),
		"- controller; name: Front\n"+
			"  - zone "+front[0]+"; name: Lawn; number: 1; areas: yard, verge; enabled: true; last_run: 2020-07-02\n")
	assert.Contains(t, a.do("list_irrigation_zones", `{}`), "name: Pond; number: 2; enabled: false")
	assert.Contains(t, a.do("list_irrigation_runs", `{}`), `
- run; zone: Lawn; day: 2020-07-09; minutes: 15; outcome: skipped for wind
- run; zone: Lawn; day: 2020-07-02; minutes: 12; outcome: completed`)

	assert.Contains(t, a.refuses("run_irrigation_zone", `{"zone":"Pond","minutes":5}`), "disabled")
	for _, zone := range []string{"Lawn", "Roses", "Orchard"} {
		a.do("run_irrigation_zone", `{"zone":%q,"minutes":60}`, zone)
	}
	assert.Contains(t, a.refuses("stop_irrigation_zone", `{}`), "which zone")
	a.do("stop_irrigation_zone", `{"zone":"Roses"}`)
	assert.Equal(t, []string{"Orchard"}, a.Watering())
	assert.Panics(t, func() { a.AddRun("Lawn", casatest.Run{}) })
}

func TestFiles(t *testing.T) {
	a := open(t)
	var files []string
	for _, upload := range [][2]string{{`{"folder":"Finance / Mortgage"}`, "loan.pdf"}, {`{}`, "list.txt"}} {
		files = append(files, a.call("upload_to_files", upload[0], a.file(upload[1], "content")).Created.ID)
	}
	for _, folder := range []string{"Mortgage", "Finance", "Finance / Mortgage"} {
		shows(t, a.do("find_files", `{"folder":%q}`, folder), files, 0)
	}
	shows(t, a.do("find_files", `{"query":"LIST"}`), files, 1)
	assert.Contains(t, a.do("list_folders", `{}`), "path: Finance; files: 0")
	assert.Contains(t, a.do("list_folders", `{}`), "path: Finance / Mortgage; files: 1")

	a.SetDocumentAnswer("loan.pdf", "What rate?", "6.25%")
	assert.Equal(t, "6.25%", a.do("read_document", `{"file_id":%q,"question":"what rate?"}`, files[0]))
	assert.Contains(t, a.do("read_document", `{"file_id":%q,"question":"Who?"}`, files[0]), "does not answer")
	a.refuses("read_document", `{"file_id":%q,"question":"Who?"}`, files[1])
	assert.False(t, a.call("attach_file", `{"target_type":"task","target_id":"x"}`, a.file("a", "a")).OK)
	assert.Len(t, a.Files(), 2)
}

func TestMind(t *testing.T) {
	a := open(t, casatest.WithMemoryJudge(func(s string) bool { return s == "keep" }))
	garden := a.AddMindPage("Garden", "Roses.")
	a.AddMindPage("Water", "Before six.", garden)
	a.AddMindPage("Car", "Unlinked.")
	page := a.do("read_memory", `{"node_id":%q}`, garden)
	assert.Contains(t, page, "Before six.")
	assert.NotContains(t, page, "Unlinked.")
	for _, text := range []string{"keep", "drop"} {
		answer, err := a.client.SuggestMemory(t.Context(), casa.SuggestMemoryArgs{Suggestion: text})
		require.NoError(t, err)
		assert.Equal(t, text == "keep", answer.Recorded)
	}
	assert.Len(t, a.Records("memory"), 4)
}

// .ci/run also runs this far east and west of UTC.
func TestAnEventLaterTodayIsUpcoming(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := open(t)
		for range 24 {
			time.Sleep(time.Hour)
			id := a.create("create_calendar_event", `{"title":"a","starts_at":%q}`, casa.At(time.Now().Add(time.Minute)))
			assert.Contains(t, a.do("list_calendar_events", `{"limit":40}`), id)
		}
	})
}

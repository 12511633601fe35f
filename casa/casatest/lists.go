package casatest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// view is how one kind of record is listed.
type view struct {
	columns     string // the fields and computed values that the guide says the list shows
	keep        func(*toolCall, *record) bool
	newestFirst bool
	order       func(a, b *record) int
}

var views = map[string]view{
	"item":        {columns: "name make model serial_number purchase_date purchase_price store", keep: itemMatches},
	"contact":     {columns: "name company category rating", keep: contactMatches},
	"service":     {columns: "name cost provider_name", keep: serviceIsActive},
	"task":        {columns: "title status priority due_at", keep: taskMatches},
	"event":       {columns: "title start type", keep: upcoming, order: earliestFirst},
	"maintenance": {columns: "title every_n unit last_done next_due state item room other_names", keep: planMatches},
	"note":        {columns: "title excerpt", newestFirst: true},
	"timeline":    {columns: "occurred_at type description", newestFirst: true, order: latestFirst("occurred_at")},
	"warranty":    {columns: "item type provider end_date cover"},
	"insurance":   {columns: "type insurer policy_number insured_asset expiration_date cover"},
	"controller":  {columns: "name"},
	"zone":        {columns: "name number areas enabled last_run"},
	"folder":      {columns: "path files"},
	"file":        {columns: "name folder added", newestFirst: true},
	"expense":     {columns: "description amount category spent_at payee"},
	"floor":       {columns: "name"},
	"room":        {columns: "name"},
	"run": {
		columns: "zone day minutes outcome", keep: runMatches, newestFirst: true, order: latestFirst("day"),
	},
	"mortgage": {
		columns: "lender interest_rate_pct term_months original_principal estimated_value current_balance_override",
	},
}

func itemMatches(call *toolCall, item *record) bool {
	inCategory := call.text("category") == "" || call.text("category") == item.text("category")
	return inCategory && call.matches(item, "name", "make", "model")
}

func contactMatches(call *toolCall, contact *record) bool {
	return call.matches(contact, "name", "company")
}

func serviceIsActive(_ *toolCall, service *record) bool { return service.text("status") == "active" }

func taskMatches(call *toolCall, task *record) bool {
	status := cmp.Or(call.text("status"), "open")
	return status == "all" || status == task.text("status")
}

func planMatches(call *toolCall, plan *record) bool {
	state := planState(plan)
	filter := cmp.Or(call.text("filter"), "active")
	switch filter {
	case "all":
		return true
	case "active":
		return state != "paused"
	case "due":
		return state == "due" || state == "overdue"
	}
	return state == filter
}

func runMatches(call *toolCall, run *record) bool {
	return call.text("zone_id") == "" || call.text("zone_id") == run.text("zone_id")
}

func earliestFirst(a, b *record) int { return start(a).Compare(start(b)) }

func latestFirst(field string) func(a, b *record) int {
	return func(a, b *record) int { return b.when(field).Compare(a.when(field)) }
}

// These figures are the sandbox's choice, except that the guide gives the default limit for list_recent_activity.
const (
	defaultLimit    = 15
	largestExpenses = 5
	excerptLength   = 60
)

// column returns a field, or a value worked out from the fields.
func (call *toolCall) column(r *record, name string) string {
	switch name {
	case "item", "room", "zone":
		if other := call.byID[r.text(name+"_id")]; other != nil {
			return other.name()
		}
	case "excerpt":
		return fmt.Sprintf("%.*s", excerptLength, r.text("body"))
	case "start":
		return cmp.Or(r.text("starts_at"), r.text("due_at"))
	case "cover":
		return coverageStatus(r)
	case "next_due":
		return nextDue(r).Format(time.DateOnly)
	case "state":
		return planState(r)
	case "last_run":
		return call.lastRun(r)
	case "outcome":
		return runOutcome(r)
	case "path":
		return call.path(r.ID)
	case "folder":
		return call.path(r.text("folder_id"))
	case "files":
		return fmt.Sprint(len(where(call.byKind["file"], func(f *record) bool { return f.text("folder_id") == r.ID })))
	}
	return r.text(name)
}

func (call *toolCall) list() (string, error) {
	records := call.of(call.tool.Record, call.home)
	if call.tool.Record == "event" {
		records = append(records, call.of("task", call.home)...)
	}
	return call.show(records), nil
}

// show filters and sorts records as the tool's view says, applies the call's limit, and returns them as text.
func (call *toolCall) show(records []*record) string {
	v := views[call.tool.Record]
	if v.keep != nil {
		records = where(records, func(r *record) bool { return v.keep(call, r) })
	}
	if v.newestFirst {
		slices.Reverse(records)
	}
	if v.order != nil {
		slices.SortStableFunc(records, v.order)
	}
	if call.tool.Param("limit") != nil {
		limit, given := call.args["limit"].(float64)
		if !given {
			limit = defaultLimit
		}
		records = records[:min(len(records), int(limit))]
	}
	return fmt.Sprintf("Found %d in %s.", len(records), call.home.name) + call.lines("", call.tool.Record, records)
}

// lines prints one record a line, with its id only where the guide promises it.
func (call *toolCall) lines(indent, kind string, records []*record) string {
	var b strings.Builder
	for _, r := range records {
		fmt.Fprintf(&b, "\n%s- %s", indent, r.Kind)
		if slices.Contains(call.tool.ShowsIDs, r.Kind) {
			b.WriteString(" " + r.ID)
		}
		for name := range strings.FieldsSeq(views[kind].columns) {
			if value := oneLine(call.column(r, name)); value != "" {
				fmt.Fprintf(&b, "; %s: %s", name, value)
			}
		}
	}
	return b.String()
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// matches reports whether any of the fields holds the call's query.
func (call *toolCall) matches(r *record, fields ...string) bool {
	query := strings.ToLower(call.text("query"))
	return slices.ContainsFunc(fields, func(field string) bool {
		return strings.Contains(strings.ToLower(r.text(field)), query)
	})
}

func (call *toolCall) listExpenses() (string, error) {
	year := today().Year()
	if given, ok := call.args["year"].(float64); ok {
		year = int(given)
	}
	expenses := where(call.of("expense", call.home), func(r *record) bool { return r.when("spent_at").Year() == year })
	total, byCategory := 0.0, map[string]float64{}
	for _, r := range expenses {
		total += r.number("amount")
		byCategory[r.text("category")] += r.number("amount")
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s spent $%.2f in %d.", call.home.name, total, year)
	for _, category := range slices.Sorted(maps.Keys(byCategory)) {
		fmt.Fprintf(&text, " %s: $%.2f.", category, byCategory[category])
	}
	largestFirst := func(a, b *record) int { return cmp.Compare(b.number("amount"), a.number("amount")) }
	slices.SortStableFunc(expenses, largestFirst)
	return text.String() + call.lines("", "expense", expenses[:min(len(expenses), largestExpenses)]), nil
}

func (call *toolCall) listFloors() (string, error) {
	floors, rooms := call.of("floor", call.home), call.of("room", call.home)
	slices.SortStableFunc(floors, func(a, b *record) int { return cmp.Compare(a.number("level"), b.number("level")) })
	on := func(floorID string) []*record {
		return where(rooms, func(r *record) bool { return r.text("floor_id") == floorID })
	}
	var text strings.Builder
	fmt.Fprintf(&text, "Floors in %s: %d. Rooms: %d.", call.home.name, len(floors), len(rooms))
	for _, floor := range floors {
		text.WriteString(call.lines("", "floor", []*record{floor}) + call.lines("  ", "room", on(floor.ID)))
	}
	return text.String() + call.lines("", "room", on("")), nil
}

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
	columns     string // what the guide says that the list shows: fields, and what column works out
	keep        func(*toolCall, *record) bool
	newestFirst bool
	order       func(a, b *record) int
}

var views = map[string]view{
	"item": {columns: "name make model serial_number purchase_date purchase_price store", keep: func(c *toolCall, r *record) bool {
		return c.matches(r, "name", "make", "model") && (c.text("category") == "" || c.text("category") == r.text("category"))
	}},
	"contact": {columns: "name company category rating", keep: func(c *toolCall, r *record) bool { return c.matches(r, "name", "company") }},
	"service": {columns: "name cost provider_name", keep: func(_ *toolCall, r *record) bool { return r.text("status") == "active" }},
	"task": {columns: "title status priority due_at", keep: func(c *toolCall, r *record) bool {
		status := cmp.Or(c.text("status"), "open")
		return status == "all" || status == r.text("status")
	}},
	"event": {columns: "title start type", keep: upcoming, order: func(a, b *record) int { return start(a).Compare(start(b)) }},
	"maintenance": {columns: "title every_n unit last_done next_due state item room other_names", keep: func(c *toolCall, r *record) bool {
		state, filter := planState(r), cmp.Or(c.text("filter"), "active")
		return filter == "all" || filter == state || filter == "due" && state == "overdue" || filter == "active" && state != "paused"
	}},
	"run": {columns: "zone day minutes outcome", newestFirst: true, order: latestFirst("day"), keep: func(c *toolCall, r *record) bool {
		return c.text("zone_id") == "" || c.text("zone_id") == r.text("zone_id")
	}},
	"note":       {columns: "title excerpt", newestFirst: true},
	"timeline":   {columns: "occurred_at type description", newestFirst: true, order: latestFirst("occurred_at")},
	"mortgage":   {columns: "lender interest_rate_pct term_months original_principal estimated_value current_balance_override"},
	"warranty":   {columns: "item type provider end_date cover"},
	"insurance":  {columns: "type insurer policy_number insured_asset expiration_date cover"},
	"controller": {columns: "name"},
	"zone":       {columns: "name number areas enabled last_run"},
	"folder":     {columns: "path files"},
	"file":       {columns: "name folder added", newestFirst: true},
	"expense":    {columns: "description amount category spent_at payee"},
	"floor":      {columns: "name"},
	"room":       {columns: "name"},
}

func latestFirst(field string) func(a, b *record) int {
	return func(a, b *record) int { return b.when(field).Compare(a.when(field)) }
}

// The guide gives no figure for these, but for the default limit of list_recent_activity.
const (
	defaultLimit    = 15
	largestExpenses = 5
	excerptLength   = 60
)

// column returns a field, or a value worked out from the fields.
func (c *toolCall) column(r *record, name string) string {
	switch name {
	case "item", "room", "zone":
		if other := c.byID[r.text(name+"_id")]; other != nil {
			return other.name()
		}
	case "excerpt":
		return fmt.Sprintf("%.*s", excerptLength, r.text("body"))
	case "start":
		return cmp.Or(r.text("starts_at"), r.text("due_at"))
	case "cover":
		return cover(r)
	case "next_due":
		return nextDue(r).Format(time.DateOnly)
	case "state":
		return planState(r)
	case "last_run":
		return c.lastRun(r)
	case "outcome":
		return runOutcome(r)
	case "path":
		return c.path(r.ID)
	case "folder":
		return c.path(r.text("folder_id"))
	case "files":
		return fmt.Sprint(len(where(c.byKind["file"], func(f *record) bool { return f.text("folder_id") == r.ID })))
	}
	return r.text(name)
}

func (c *toolCall) list() (string, error) {
	records := c.of(c.tool.Record, c.home)
	if c.tool.Record == "event" {
		records = append(records, c.of("task", c.home)...)
	}
	return c.show(records), nil
}

// show filters, orders, cuts and prints records as the tool's view says.
func (c *toolCall) show(records []*record) string {
	v := views[c.tool.Record]
	if v.keep != nil {
		records = where(records, func(r *record) bool { return v.keep(c, r) })
	}
	if v.newestFirst {
		slices.Reverse(records)
	}
	if v.order != nil {
		slices.SortStableFunc(records, v.order)
	}
	if c.tool.Param("limit") != nil {
		limit, given := c.args["limit"].(float64)
		if !given {
			limit = defaultLimit
		}
		records = records[:min(len(records), int(limit))]
	}
	return fmt.Sprintf("Found %d in %s.", len(records), c.home.name) + c.lines("", c.tool.Record, records)
}

// lines prints one record a line, with its id only where the guide promises it.
func (c *toolCall) lines(indent, kind string, records []*record) string {
	var b strings.Builder
	for _, r := range records {
		fmt.Fprintf(&b, "\n%s- %s", indent, r.Kind)
		if slices.Contains(c.tool.ShowsIDs, r.Kind) {
			b.WriteString(" " + r.ID)
		}
		for name := range strings.FieldsSeq(views[kind].columns) {
			if value := oneLine(c.column(r, name)); value != "" {
				fmt.Fprintf(&b, "; %s: %s", name, value)
			}
		}
	}
	return b.String()
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// matches reports whether any of the fields holds the call's query.
func (c *toolCall) matches(r *record, fields ...string) bool {
	query := strings.ToLower(c.text("query"))
	return slices.ContainsFunc(fields, func(f string) bool { return strings.Contains(strings.ToLower(r.text(f)), query) })
}

func (c *toolCall) listExpenses() (string, error) {
	year := today().Year()
	if given, ok := c.args["year"].(float64); ok {
		year = int(given)
	}
	expenses := where(c.of("expense", c.home), func(r *record) bool { return r.when("spent_at").Year() == year })
	total, byCategory := 0.0, map[string]float64{}
	for _, r := range expenses {
		total += r.number("amount")
		byCategory[r.text("category")] += r.number("amount")
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s spent $%.2f in %d.", c.home.name, total, year)
	for _, category := range slices.Sorted(maps.Keys(byCategory)) {
		fmt.Fprintf(&text, " %s: $%.2f.", category, byCategory[category])
	}
	slices.SortStableFunc(expenses, func(a, b *record) int { return cmp.Compare(b.number("amount"), a.number("amount")) })
	return text.String() + c.lines("", "expense", expenses[:min(len(expenses), largestExpenses)]), nil
}

func (c *toolCall) listFloors() (string, error) {
	floors, rooms := c.of("floor", c.home), c.of("room", c.home)
	slices.SortStableFunc(floors, func(a, b *record) int { return cmp.Compare(a.number("level"), b.number("level")) })
	on := func(floorID string) []*record {
		return where(rooms, func(r *record) bool { return r.text("floor_id") == floorID })
	}
	var text strings.Builder
	fmt.Fprintf(&text, "Floors in %s: %d. Rooms: %d.", c.home.name, len(floors), len(rooms))
	for _, floor := range floors {
		text.WriteString(c.lines("", "floor", []*record{floor}) + c.lines("  ", "room", on(floor.ID)))
	}
	return text.String() + c.lines("", "room", on("")), nil
}

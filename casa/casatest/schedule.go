package casatest

import (
	"cmp"
	"time"
)

// start returns when an event begins, or a task is due.
func start(r *record) time.Time {
	return cmp.Or(r.when("starts_at"), r.when("due_at"))
}

func upcoming(_ *toolCall, r *record) bool {
	status := r.text("status")
	day := start(r)
	if _, err := time.Parse(time.RFC3339, cmp.Or(r.text("starts_at"), r.text("due_at"))); err == nil {
		day = localDay(day)
	}
	return (status == "scheduled" || status == "open") && !day.Before(today())
}

// coverageStatus returns whether a warranty or a policy is active, expiring or expired. The guide does not say how
// long one counts as expiring, so the 30 days are the sandbox's choice.
func coverageStatus(r *record) string {
	switch end := cmp.Or(r.when("end_date"), r.when("expiration_date")); {
	case end.IsZero() || end.After(today().AddDate(0, 0, 30)):
		return "active"
	case end.Before(today()):
		return "expired"
	}
	return "expiring"
}

// nextDue returns the day on which a maintenance plan is next due. That is one interval after the field counts_from,
// which complete_maintenance sets, or after starts_on if that field is unset.
func nextDue(plan *record) time.Time {
	from, n := cmp.Or(plan.when("counts_from"), plan.when("starts_on")), int(plan.number("every_n"))
	switch plan.text("unit") {
	case "day":
		return from.AddDate(0, 0, n)
	case "week":
		return from.AddDate(0, 0, 7*n)
	case "year":
		n *= 12
	}
	due := from.AddDate(0, n, 0)
	if due.Day() != from.Day() {
		// A month after January 31 is the end of February.
		due = due.AddDate(0, 0, -due.Day())
	}
	return due
}

func planState(plan *record) string {
	switch due := nextDue(plan); {
	case plan.Fields["active"] == false:
		return "paused"
	case due.Before(today()):
		return "overdue"
	case due.Equal(today()):
		return "due"
	}
	return "scheduled"
}

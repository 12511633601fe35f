package casatest

import (
	"errors"
	"fmt"
	"maps"

	"github.com/casa-sdk/casa-go/internal/spec"
)

// defaults returns what a new record has for the fields that a call leaves out.
func defaults(kind string) spec.Args {
	switch kind {
	case "task":
		return spec.Args{"status": "open"}
	case "event":
		return spec.Args{"status": "scheduled"}
	case "service":
		return spec.Args{"status": "active"}
	case "warranty":
		return spec.Args{"type": "manufacturer"}
	case "expense":
		return spec.Args{"spent_at": todayText()}
	case "timeline":
		return spec.Args{"occurred_at": todayText()}
	case "maintenance":
		return spec.Args{"starts_on": todayText(), "active": true}
	}
	return spec.Args{}
}

// make stores a new record in the call's home.
func (call *toolCall) make(kind string, fields spec.Args) *record {
	all := defaults(kind)
	maps.Copy(all, fields)
	delete(all, "home")
	r := call.add(kind, call.home, all)
	r.CorrelationID = call.CorrelationID
	return r
}

func (call *toolCall) create() (string, error) {
	call.created = call.make(call.tool.Record, call.args)
	return fmt.Sprintf("Added the %s %q to %s.", call.created.Kind, call.created.name(), call.home.name), nil
}

func (call *toolCall) update() (string, error) {
	for name, value := range call.args {
		if name != call.tool.IDParam {
			call.subject.Fields[name] = value
		}
	}
	if _, moved := call.args["starts_on"]; moved {
		delete(call.subject.Fields, "counts_from")
	}
	return fmt.Sprintf("Changed the %s %q.", call.subject.Kind, call.subject.name()), nil
}

// logActivity adds the write's entry to Activity. The guide does not promise that an entry names its record, so these
// entries do not.
func (call *toolCall) logActivity() {
	entry := call.created
	if entry == nil || entry.Kind != "timeline" {
		entry = call.make("timeline", spec.Args{"description": "By an external agent: " + call.tool.Title})
	}
	entry.Fields["tool"], entry.Fields["owner_confirmed"] = call.Tool, call.OwnerConfirmed
}

func (call *toolCall) createMortgage() (string, error) {
	if len(call.of("mortgage", call.home)) > 0 {
		return "", errors.New(call.home.name + " has a mortgage already")
	}
	return call.create()
}

func (call *toolCall) completeMaintenance() (string, error) {
	day := call.text("occurred_at")
	if day == "" {
		day = todayText()
	}
	plan := call.subject
	if day > plan.text("last_done") {
		plan.Fields["last_done"], plan.Fields["counts_from"] = day, day
	}
	if cost, paid := call.args["cost"]; paid {
		expense := call.make("expense", spec.Args{
			"amount": cost, "category": "maintenance", "description": plan.name(), "spent_at": day,
		})
		if vendor := call.text("vendor"); vendor != "" {
			expense.Fields["payee"] = vendor
		}
	}
	return fmt.Sprintf("Marked %q as done on %s.", plan.name(), day), nil
}

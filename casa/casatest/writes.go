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
func (c *toolCall) make(kind string, fields spec.Args) *record {
	all := defaults(kind)
	maps.Copy(all, fields)
	delete(all, "home")
	r := c.add(kind, c.home, all)
	r.CorrelationID = c.CorrelationID
	return r
}

func (c *toolCall) create() (string, error) {
	c.created = c.make(c.tool.Record, c.args)
	return fmt.Sprintf("Added the %s %q to %s.", c.created.Kind, c.created.name(), c.home.name), nil
}

func (c *toolCall) update() (string, error) {
	for name, value := range c.args {
		if name != c.tool.IDParam {
			c.subject.Fields[name] = value
		}
	}
	if _, moved := c.args["starts_on"]; moved {
		delete(c.subject.Fields, "counts_from")
	}
	return fmt.Sprintf("Changed the %s %q.", c.subject.Kind, c.subject.name()), nil
}

// stamp leaves the write's one entry in Activity. The guide does not say that
// an entry names its record, so ours cannot tell two like writes apart.
func (c *toolCall) stamp() {
	entry := c.created
	if entry == nil || entry.Kind != "timeline" {
		entry = c.make("timeline", spec.Args{"description": "By an external agent: " + c.tool.Title})
	}
	entry.Fields["tool"], entry.Fields["owner_confirmed"] = c.Tool, c.OwnerConfirmed
}

func (c *toolCall) createMortgage() (string, error) {
	if len(c.of("mortgage", c.home)) > 0 {
		return "", errors.New(c.home.name + " has a mortgage already")
	}
	return c.create()
}

func (c *toolCall) completeMaintenance() (string, error) {
	day := c.text("occurred_at")
	if day == "" {
		day = todayText()
	}
	plan := c.subject
	if day > plan.text("last_done") {
		plan.Fields["last_done"], plan.Fields["counts_from"] = day, day
	}
	if cost, paid := c.args["cost"]; paid {
		expense := c.make("expense", spec.Args{"amount": cost, "category": "maintenance", "description": plan.name(), "spent_at": day})
		if vendor := c.text("vendor"); vendor != "" {
			expense.Fields["payee"] = vendor
		}
	}
	return fmt.Sprintf("Marked %q as done on %s.", plan.name(), day), nil
}

package agent

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// Some tools have a date that defaults to today. This file keeps that default from hiding a repeated call.

// today returns the user's date, or "" if their time zone is not known.
func (ts *Toolset) today() string {
	if ts.zone == nil {
		return ""
	}
	return time.Now().In(ts.zone).Format(time.DateOnly)
}

// unsetDateParam returns the name of a parameter that defaults to today and that the call leaves out, or "".
func (c *checkedCall) unsetDateParam() string {
	for _, param := range c.Params {
		if param.DefaultsToToday && c.args[param.Name] == nil {
			return param.Name
		}
	}
	return ""
}

// toggleTodaysDate returns the other way to write the call's arguments: with today's date if the call leaves it out,
// and without if the call gives it. It returns nil if there is no other way.
func (ts *Toolset) toggleTodaysDate(call *checkedCall) spec.Args {
	index := slices.IndexFunc(call.Params, func(param spec.Param) bool { return param.DefaultsToToday })
	today := ts.today()
	if index < 0 || today == "" {
		return nil
	}
	name, args := call.Params[index].Name, maps.Clone(call.args)
	switch args[name] {
	case nil:
		args[name] = today
	case today:
		delete(args, name)
	default:
		return nil
	}
	return args
}

// lastAsked is the latest request of a group whose date the model left out. It is a stored format.
type lastAsked struct {
	Date      string `json:"date"`
	RequestID string `json:"requestId"`
}

// recordLastRequest records that a person is asked about req, a call of the group that is given that date. It reports
// whether the group's previous request has another date and is still waiting, as when two people are in different
// time zones. Those two requests cannot share a key, because each must be sent with the date that its card shows.
func (ts *Toolset) recordLastRequest(
	ctx context.Context, group, date string, req Request,
) (otherIsPending bool, _ error) {
	var previous lastAsked
	err := ts.ledger.Update(ctx, group+"/last-asked", func(entry *casastore.Entry) (bool, error) {
		_ = json.Unmarshal(entry.Value, &previous) // it stays zero if there is no entry
		entry.Value = encode(lastAsked{Date: date, RequestID: req.ID})
		entry.Expires = req.ExpiresAt
		return true, nil
	})
	if err != nil || previous.RequestID == "" || previous.Date == date {
		return false, err
	}
	other, err := ts.load(ctx, Request{ID: previous.RequestID})
	return other.inStore() && other.Decision == undecided && !other.Request.expired(), err
}

package casatest

import (
	"fmt"
	"strings"
	"time"

	"github.com/casa-sdk/casa-go/internal/spec"
)

func (c *toolCall) runZone() (string, error) {
	zone, err := c.zone()
	if err != nil {
		return "", err
	}
	zone.run.stop()
	zone.run = c.make("run", spec.Args{"zone_id": zone.ID, "day": todayText(), "minutes": c.args["minutes"]})
	zone.run.until = time.Now().Add(time.Duration(zone.run.number("minutes")) * time.Minute)
	return fmt.Sprintf("Watering %s for %s minutes.", zone.name(), zone.run.text("minutes")), nil
}

// stopZone plays a home with one controller, which stops all its zones together.
func (c *toolCall) stopZone() (string, error) {
	if c.text("zone") != "" || c.text("zone_id") != "" {
		if _, err := c.zone(); err != nil {
			return "", err
		}
	}
	for _, zone := range c.of("zone", c.home) {
		zone.run.stop()
	}
	return "The water is off in " + c.home.name + ".", nil
}

// zone finds the call's zone: by id, by its whole name, or by a part that only one has.
func (c *toolCall) zone() (*record, error) {
	if id := c.text("zone_id"); id != "" {
		return c.byID[id], nil
	}
	plain := func(name string) string { return strings.TrimPrefix(strings.ToLower(strings.TrimSpace(name)), "the ") }
	asked, zones := plain(c.text("zone")), c.of("zone", c.home)
	found := where(zones, func(z *record) bool { return plain(z.name()) == asked })
	if found == nil {
		found = where(zones, func(z *record) bool { return strings.Contains(plain(z.name()), asked) })
	}
	switch len(found) {
	case 0:
		return nil, fmt.Errorf("no zone matches %q", c.text("zone"))
	case 1:
		return found[0], nil
	}
	return nil, fmt.Errorf("ask which zone is meant: %s", names(found))
}

func names(records []*record) string {
	all := make([]string, len(records))
	for i, r := range records {
		all[i] = r.name()
	}
	return strings.Join(all, ", ")
}

// running and stop are for runs, and take nil for a zone that has had none.
func (r *record) running() bool { return r != nil && time.Now().Before(r.until) }

func (r *record) stop() {
	if r.running() {
		r.until, r.Fields["stopped"] = time.Now(), true
	}
}

func runOutcome(run *record) string {
	switch {
	case run.running():
		return "running"
	case run.Fields["stopped"] == true:
		return "stopped early"
	}
	return "completed"
}

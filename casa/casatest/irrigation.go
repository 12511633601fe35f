package casatest

import (
	"errors"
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
	if zone.Fields["enabled"] == false {
		return "", errors.New(zone.name() + " is disabled")
	}
	zone.run.stop()
	zone.run = c.make("run", spec.Args{"zone_id": zone.ID, "day": todayText(), "minutes": c.args["minutes"]})
	zone.run.until = time.Now().Add(time.Duration(zone.run.number("minutes")) * time.Minute)
	return fmt.Sprintf("Watering %s for %s minutes.", zone.name(), zone.run.text("minutes")), nil
}

// stopZone stops every zone of a controller, as the guide says that most do.
func (c *toolCall) stopZone() (string, error) {
	controllers := c.of("controller", c.home)
	if c.text("zone") != "" || c.text("zone_id") != "" || len(controllers) > 1 {
		zone, err := c.zone()
		if err != nil {
			return "", err
		}
		controllers = []*record{c.byID[zone.text("controller_id")]}
	}
	for _, controller := range controllers {
		for _, zone := range c.zonesOf(controller) {
			zone.run.stop()
		}
	}
	return "Stopped the water in " + c.home.name + ".", nil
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
	switch {
	case asked == "" || len(found) > 1:
		return nil, errors.New("ask which zone is meant")
	case found == nil:
		return nil, fmt.Errorf("no zone matches %q", c.text("zone"))
	}
	return found[0], nil
}

func (s *store) zonesOf(controller *record) []*record {
	return where(s.byKind["zone"], func(z *record) bool { return z.text("controller_id") == controller.ID })
}

func (c *toolCall) listZones() (string, error) {
	controllers := c.of("controller", c.home)
	var text strings.Builder
	fmt.Fprintf(&text, "Controllers in %s: %d.", c.home.name, len(controllers))
	for _, controller := range controllers {
		text.WriteString(c.lines("", "controller", []*record{controller}) + c.lines("  ", "zone", c.zonesOf(controller)))
	}
	return text.String(), nil
}

// lastRun returns the last day on which the zone was watered, or "".
func (s *store) lastRun(zone *record) (day string) {
	for _, run := range s.byKind["run"] {
		if run.text("zone_id") == zone.ID && run.text("skipped_for") == "" {
			day = max(day, run.text("day"))
		}
	}
	return day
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
	case run.text("skipped_for") != "":
		return "skipped for " + run.text("skipped_for")
	case run.Fields["stopped"] == true:
		return "stopped early"
	}
	return "completed"
}

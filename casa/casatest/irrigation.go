package casatest

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/casa-sdk/casa-go/internal/spec"
)

func (call *toolCall) runZone() (string, error) {
	zone, err := call.zone()
	if err != nil {
		return "", err
	}
	if zone.Fields["enabled"] == false {
		return "", errors.New(zone.name() + " is disabled")
	}
	zone.run.stop()
	zone.run = call.make("run", spec.Args{"zone_id": zone.ID, "day": todayText(), "minutes": call.args["minutes"]})
	zone.run.until = time.Now().Add(time.Duration(zone.run.number("minutes")) * time.Minute)
	return fmt.Sprintf("Watering %s for %s minutes.", zone.name(), zone.run.text("minutes")), nil
}

// stopZone stops every zone of a controller, because the guide says that most controllers do that.
func (call *toolCall) stopZone() (string, error) {
	controllers := call.of("controller", call.home)
	namesZone := call.text("zone") != "" || call.text("zone_id") != ""
	if namesZone || len(controllers) > 1 {
		zone, err := call.zone()
		if err != nil {
			return "", err
		}
		controllers = []*record{call.byID[zone.text("controller_id")]}
	}
	for _, controller := range controllers {
		for _, zone := range call.zonesOf(controller) {
			zone.run.stop()
		}
	}
	return "Stopped the water in " + call.home.name + ".", nil
}

// zone finds the zone that the call refers to. It tries the id, then the whole name, and then a substring that
// occurs in the name of exactly one zone.
func (call *toolCall) zone() (*record, error) {
	if id := call.text("zone_id"); id != "" {
		return call.byID[id], nil
	}
	plain := func(name string) string { return strings.TrimPrefix(strings.ToLower(strings.TrimSpace(name)), "the ") }
	asked, zones := plain(call.text("zone")), call.of("zone", call.home)
	found := where(zones, func(z *record) bool { return plain(z.name()) == asked })
	if found == nil {
		found = where(zones, func(z *record) bool { return strings.Contains(plain(z.name()), asked) })
	}
	switch {
	case asked == "" || len(found) > 1:
		return nil, errors.New("ask which zone is meant")
	case found == nil:
		return nil, fmt.Errorf("no zone matches %q", call.text("zone"))
	}
	return found[0], nil
}

func (s *store) zonesOf(controller *record) []*record {
	return where(s.byKind["zone"], func(z *record) bool { return z.text("controller_id") == controller.ID })
}

func (call *toolCall) listZones() (string, error) {
	controllers := call.of("controller", call.home)
	var text strings.Builder
	fmt.Fprintf(&text, "Controllers in %s: %d.", call.home.name, len(controllers))
	for _, controller := range controllers {
		text.WriteString(call.lines("", "controller", []*record{controller}))
		text.WriteString(call.lines("  ", "zone", call.zonesOf(controller)))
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

// running reports whether a run is in progress. The run is nil for a zone that has never run.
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

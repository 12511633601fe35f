package simulation

import (
	"cmp"
	"slices"

	"github.com/casa-sdk/casa-go/casa/casatest"
)

const (
	house = casatest.DefaultHome
	cabin = "Cabin"
	// unknownZone is a zone that no home has, so Casa refuses to stop it.
	unknownZone = "Pond"
)

// zone is an irrigation zone. A stop for one zone ends the watering of every zone of its controller.
type zone struct{ home, controller, name string }

var allZones = []zone{
	{house, "Front", "Lawn"},
	{house, "Front", "Roses"},
	{house, "Back", "Orchard"},
	{cabin, "Cabin", "Meadow"},
}

// garden is the zones of one schedule, which are the first few of allZones.
type garden []zone

func (g garden) hasCabin() bool { return len(g) == len(allZones) }

// plant adds the zones to a new sandbox.
func (g garden) plant(w *world) {
	if g.hasCabin() {
		w.openCasa(house, cabin)
	}
	sameController := func(a, b zone) bool { return a.controller == b.controller }
	for _, first := range slices.CompactFunc(slices.Clone(g), sameController) {
		var zones []casatest.Zone
		for _, other := range g {
			if sameController(first, other) {
				zones = append(zones, casatest.Zone{Name: other.name})
			}
		}
		w.casa.AddController(first.home, first.controller, zones...)
	}
}

// startTarget returns the arguments of a start. They leave out the home only if the account has just one.
func (g garden) startTarget(rng random) target {
	chosen := pick(rng, g...)
	if !g.hasCabin() && rng.percent(50) {
		return target{Zone: chosen.name}
	}
	return target{Home: chosen.home, Zone: chosen.name}
}

// stopTarget returns the arguments of a stop. Some are so vague or wrong that Casa refuses them.
func (g garden) stopTarget(rng random) target {
	stop := g.startTarget(rng)
	switch rng.IntN(20) {
	case 0:
		stop.Zone = unknownZone
	case 1:
		stop.Zone = ""
	case 2:
		stop.Home = ""
	}
	return stop
}

// controllerOf returns the controller that a start or stop acts on, or "" if Casa refuses those arguments.
func (g garden) controllerOf(args target) (controller string) {
	if args.Home == "" && g.hasCabin() {
		return ""
	}
	for _, candidate := range g {
		inHome := candidate.home == cmp.Or(args.Home, house)
		if !inHome || args.Zone != "" && args.Zone != candidate.name {
			continue
		}
		if controller != "" && controller != candidate.controller {
			return "" // It names no zone, and the home has several controllers.
		}
		controller = candidate.controller
	}
	return controller
}

// ends reports whether a stop with those arguments ends the watering of a start.
func (g garden) ends(stop, start target) bool { return g.controllerOf(stop) == g.controllerOf(start) }

// maybeSameHome reports whether a client must allow that two calls are for one home.
func maybeSameHome(a, b target) bool { return a.Home == "" || b.Home == "" || a.Home == b.Home }

package simulation

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
)

const (
	startTool = "run_irrigation_zone"
	stopTool  = "stop_irrigation_zone"
	// wateringMinutes is how long every start asks for.
	wateringMinutes = 60
)

// waterCommand is the subject of a call that starts or stops the water.
type waterCommand struct {
	target
	stops bool
	key   string    // its idempotency key, if any
	click cardClick // if it is the answer to a card
}

// waterRun is a schedule in which callers and people start and stop the zones of a garden.
type waterRun struct {
	*world
	garden garden
}

func startWater(w *world, rng random) (finish func()) {
	r := &waterRun{world: w, garden: allZones[:pick(rng, 1, 1, 2, 3, 4, 4)]}
	r.garden.plant(w)
	r.isRefusalExpected = func(request *httpAttempt) bool {
		return request.Tool == stopTool && r.garden.controllerOf(request.target) == ""
	}
	r.addFaults(rng)
	for range rng.between(1, 3) {
		r.spawn(rng, r.startZone)
	}
	for range pick(rng, 1, 1, 1, 2) {
		r.spawn(rng, r.stopZone)
	}
	return func() { r.finish(rng) }
}

// addFaults often makes a start slow enough to arrive after a later stop, and then hinders the resending of that stop.
func (r *waterRun) addFaults(rng random) {
	if r.garden.hasCabin() && rng.percent(15) {
		r.mu.Lock()
		r.beginOutage(outage{fault: pick(rng, casaForbids, casaRefuses), tool: stopTool, home: cabin}, 5*time.Minute)
		r.mu.Unlock()
	}
	if !rng.percent(45) {
		return
	}
	if rng.percent(50) {
		r.faultRates = faultRates{} // With fewer faults, the rules accept fewer excuses.
	}
	r.faultRates[casaSlow] = 70
	length := rng.duration(time.Second, 9*time.Minute)
	switch rng.IntN(4) {
	case 0:
		r.faultRates[pick(rng, storeHangs, errorBefore)] = rng.between(15, 60)
	case 1:
		kind := pick(rng, errorBefore, requestLost)
		r.afterFirstStart(func(*process) { r.beginOutage(outage{fault: kind, tool: stopTool}, length) })
	case 2:
		r.afterFirstStart(func(proc *process) { proc.cutOffUntil = r.now() + length })
	}
}

// afterFirstStart calls act with the sender of the first start that Casa carries out, while r.mu is held.
func (r *waterRun) afterFirstStart(act func(*process)) {
	r.onStored = func(write *httpAttempt) {
		if write.Tool == startTool && !r.faultsEnded.Load() {
			act(write.call.process)
			r.onStored = func(*httpAttempt) {}
		}
	}
}

func (r *waterRun) finish(rng random) {
	r.checkWater()
	r.settleAll(rng)

	lawn := target{Home: house, Zone: r.garden[0].name}
	r.mustFinish(rng, startJob(lawn, ""))
	if !slices.Contains(r.casa.Watering(), lawn.Zone) {
		r.fail("a later start is turned off", "after the faults ended")
	}
	r.mustFinish(rng, stopJob(lawn, "", false))
	if slices.Contains(r.casa.Watering(), lawn.Zone) {
		r.fail("the water is on after a stop", "after the faults ended")
	}
}

// startZone is an actor who starts one zone, by a call or by approving a card.
func (r *waterRun) startZone(rng random) {
	start := r.garden.startTarget(rng)
	switch rng.IntN(10) {
	case 0, 1, 2:
		r.pause(rng)
		r.do(rng, startJob(start, ""))
	case 3, 4, 5:
		r.startFromQueue(rng, start)
	default:
		origin := pick(rng, deferred, deferred, deferred, prepared, prepared, approver, approver, version1)
		r.approveCard(rng, waterCommand{target: start}, origin)
	}
}

// startFromQueue is a job queue. It runs a keyed start again after any error, and sometimes after success too.
func (r *waterRun) startFromQueue(rng random, start target) {
	key := newKey(rng)
	for range 3 {
		r.pause(rng)
		call := r.do(rng, startJob(start, key))
		if call.status == agent.StatusDone && rng.percent(80) {
			return
		}
	}
}

// stopZone is an actor who stops the water, and may repeat that with the same key or card.
func (r *waterRun) stopZone(rng random) {
	stop := r.garden.stopTarget(rng)
	if rng.percent(35) {
		r.approveCard(rng, waterCommand{target: stop, stops: true}, pick(rng, deferred, prepared, approver))
		return
	}
	key := pick(rng, "", newKey(rng))
	for range pick(rng, 1, 1, 2) {
		r.pause(rng)
		r.do(rng, stopJob(stop, key, rng.percent(20)))
	}
}

// approveCard has a person approve the command once or twice. An approver may deny a start, which its host then runs.
func (r *waterRun) approveCard(rng random, command waterCommand, origin origin) {
	proposed := proposal{tool: command.tool(), args: command.args(), origin: origin}
	clicks := rng.between(1, 2)
	var card *approvalCard
	if origin == approver {
		card = &approvalCard{proposal: proposed}
		answer := approve
		if !command.stops && rng.percent(25) {
			answer = decline
		}
		r.pause(rng)
		r.do(rng, command.withClick(r.approverJob(rng, card, answer, func() {})))
		clicks = rng.between(0, 1)
	} else {
		card = r.propose(rng, proposed)
	}
	if card == nil || !card.wasShown() {
		return
	}
	for range clicks {
		r.pause(rng)
		r.do(rng, command.withClick(card.approval(rng).job()))
	}
}

func (c waterCommand) tool() string {
	if c.stops {
		return stopTool
	}
	return startTool
}

// args returns the command as a model would write it. The names are sorted, as [version1Request] needs.
func (c waterCommand) args() string {
	args := map[string]any{}
	must(args, json.Unmarshal(must(json.Marshal(c.target)), &args))
	if !c.stops {
		args["minutes"] = wateringMinutes
	}
	return string(must(json.Marshal(args)))
}

// withClick makes the command the subject of a job that answers its card.
func (c waterCommand) withClick(work job) job {
	c.click = work.subject.(cardClick)
	work.subject = c
	work.name += " for " + c.tool()
	work.mayOutlastContext = true
	work.mayBeInvalid = c.click.card.origin == version1
	return work
}

// newKey returns an idempotency key that no other actor has.
func newKey(rng random) string { return fmt.Sprint("watering-", rng.Uint32()) }

func withKey(key string) []casa.CallOption {
	if key == "" {
		return nil
	}
	return []casa.CallOption{casa.WithIdempotencyKey(key)}
}

func startJob(start target, key string) job {
	args := casa.RunIrrigationZoneArgs{Home: start.Home, Zone: start.Zone, Minutes: wateringMinutes}
	return job{
		name:    fmt.Sprintf("RunIrrigationZone %q in %q %s", start.Zone, start.Home, key),
		subject: waterCommand{target: start, key: key},
		run: func(ctx context.Context, proc *process) report {
			return reportOfResult(proc.client.RunIrrigationZone(ctx, args, withKey(key)...))
		},
	}
}

// stopJob stops the water. If onSignal is set, it does so as a handler of SIGTERM would.
func stopJob(stop target, key string, onSignal bool) job {
	args := casa.StopIrrigationZoneArgs{Home: stop.Home, Zone: stop.Zone}
	name := fmt.Sprintf("StopIrrigationZone %q in %q %s", stop.Zone, stop.Home, key)
	if onSignal {
		name += " under a graceful context that has ended"
	}
	return job{
		name:              name,
		subject:           waterCommand{target: stop, stops: true, key: key},
		mayOutlastContext: onSignal,
		run: func(ctx context.Context, proc *process) report {
			if onSignal {
				ended, cancel := context.WithCancel(casa.ContextWithGracefulCancel(ctx))
				cancel()
				ctx = ended
			}
			return reportOfResult(proc.client.StopIrrigationZone(ctx, args, withKey(key)...))
		},
	}
}

package simulation

import (
	"context"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

const account = "family"

// theme is a workload with its rules.
type theme struct {
	name     string
	replicas int
	// start begins the workload. The function that it returns runs once the
	// workload and the faults have ended, and applies the rules.
	start func(*world, random) (finish func())
	// likelyFaults are those that are most likely to break its rules.
	likelyFaults []fault
}

var waterFaults = []fault{storeSlow, casaSlow, callerGivesUp, rateLimited}

var themes = []theme{
	{"keys", 3, startKeys, []fault{casaSlow, callerGivesUp, processFreezes, requestLost, responseLost}},
	{"keys whose leases expire", 3, startExpiringLeases,
		[]fault{storeHangs, storeCutOff, uplinkSlow, processDies, rateLimited, responseLost}},
	{"ensure", 3, startEnsure, []fault{casaSlow, responseLost, errorThenArrives}},
	{"ensure and erase", 3, startEnsureAndErase, []fault{casaSlow, rateLimited}},
	{"ensure by name", 3, startEnsureByName, []fault{casaSlow, storeSlow, responseLost, requestLost, rateLimited}},
	{"ensure and adopt", 3, startAdoption, []fault{storeSlow, storeFails, storeFailsAfter, processDies}},
	{"repeats", 3, startRepeats, []fault{storeHangs, rateLimited, requestLost}},
	{"cards", 3, startCards, []fault{storeSlow, storeFails, callerGivesUp, rateLimited, connectionRefused}},
	{"duplicate cards", 3, startDuplicateCards, []fault{storeSlow, rateLimited, connectionRefused, requestLost}},
	{"water on one client", 1, startWater, waterFaults},
	{"water on three replicas", 3, startWater, waterFaults},
	{"outages", 1, startOutage, nil},
}

// Theme returns the name of the workload that a seed runs.
func Theme(seed uint64) string { return themeOf(seed).name }

func themeOf(seed uint64) theme { return themes[seed%uint64(len(themes))] }

// Finding is a rule that a schedule broke.
type Finding struct {
	Rule   string // the same for every finding of its kind
	Detail string
}

// Result is how one schedule went.
type Result struct {
	Findings []Finding
	Trace    fmt.Stringer // everything that happened, in order
}

// Run runs the schedule of one seed.
func Run(t *testing.T, seed uint64) (result Result) {
	w := &world{seed: seed, stepSignals: map[int]chan struct{}{}}
	defer func() {
		// synctest panics if goroutines are still blocked when the schedule ends.
		if deadlock := recover(); deadlock != nil {
			w.fail("goroutines are left behind", "%v", deadlock)
		}
		result = Result{Findings: w.findings, Trace: &w.trace}
	}()
	synctest.Test(t, func(*testing.T) { w.run(themeOf(seed)) })
	return result
}

// world is everything in one schedule. An instant in it is the duration since it began.
type world struct {
	seed  uint64
	began time.Time
	casa  *casatest.Server
	conn  net.Conn // the connection that httptrace reports for every request
	store *sharedStore
	trace trace

	// A theme may change these before its first call.
	faultRates       faultRates
	skewed           bool          // the replicas' clocks differ
	firstReplicaOnly bool          // faults strike only the first replica, whose clock is the slow one
	paced            bool          // a low rate limit makes calls queue
	casaLatency      time.Duration // is added to every response
	// onStored is told of each write just after the sandbox has stored it, while mu is held.
	onStored func(*httpAttempt)
	// isRefusalExpected reports whether the theme meant the sandbox to refuse a write.
	isRefusalExpected func(*httpAttempt) bool

	actors sync.WaitGroup
	// firstReplicaFaultsBegun delays the faults of firstReplicaOnly, at most until the first HTTP request.
	firstReplicaFaultsBegun atomic.Bool
	faultsEnded             atomic.Bool

	// mu also guards the fields of processes, calls and attempts that change. It is never held while time passes.
	mu          sync.Mutex
	replicas    []*process // the latest process of each
	processes   []*process
	calls       []*apiCall
	requests    []*httpAttempt // the writes whose last byte was sent
	outages     []*outage
	steps       int
	stepSignals map[int]chan struct{} // each is closed when steps reaches its key
	freezes     int
	alerts      int
	findings    []Finding
}

func (w *world) run(theme theme) {
	rng := newRandom(w.seed, 0)
	time.Sleep(time.Minute) // Even a slow clock must show the year 2000, by which shiftTimes finds a time.
	w.began = time.Now()
	w.faultRates = newFaultRates(rng, theme.likelyFaults)
	w.skewed = rng.percent(30)
	w.paced = rng.percent(15)
	w.onStored = func(*httpAttempt) {}
	w.isRefusalExpected = func(*httpAttempt) bool { return false }
	w.replicas = make([]*process, theme.replicas)
	w.store = newSharedStore()
	w.conn, _ = net.Pipe()
	w.openCasa(casatest.DefaultHome)
	defer func() { w.casa.Close() }()
	// The trace is formatted at the end, so the pointer shows the rates as the theme has changed them.
	w.log(nil, "%s, with these faults: %v", theme.name, &w.faultRates)

	finish := theme.start(w, rng)
	w.actors.Wait()
	w.faultsEnded.Store(true)
	w.waitUntilIdle()
	w.log(nil, "the faults have ended")
	finish()
	w.waitUntilIdle()
	w.checkCalls()

	for _, proc := range w.everyProcess() {
		proc.kill()
	}
	time.Sleep(time.Hour) // Whatever still runs has time to notice.
}

// openCasa starts a sandbox with those homes, in place of any earlier one.
func (w *world) openCasa(homes ...string) {
	if w.casa != nil {
		w.casa.Close()
	}
	w.casa = casatest.NewServer(
		casatest.WithInMemory(), casatest.WithKey("sandbox_simulation"),
		casatest.WithoutRecording(), casatest.WithHomes(homes...),
	)
}

func (w *world) now() time.Duration { return time.Since(w.began) }

// spawn starts an actor of the workload.
func (w *world) spawn(rng random, act func(random)) {
	own := rng.fork()
	w.actors.Go(func() {
		time.Sleep(own.duration(time.Microsecond, 100*time.Microsecond)) // No two actors begin at one instant.
		act(own)
	})
}

// waitUntilIdle returns when no process is frozen or busy, and no request is in flight.
func (w *world) waitUntilIdle() {
	for _, proc := range w.everyProcess() {
		proc.waitUntilThawed()
		proc.finishBackgroundWork()
	}
	// In this time, requests that nobody waits for arrive, and leases expire.
	time.Sleep(max(maxFlight, maxHang) + time.Minute)
	synctest.Wait()
}

// pause is an actor's wait between two calls. Races are narrow, so it often ends just after a step of another call.
func (w *world) pause(rng random) {
	limit := rng.duration(200*time.Millisecond, 90*time.Second)
	switch rng.IntN(10) {
	case 0, 1, 2, 3:
		time.Sleep(limit)
		return
	case 4, 5, 6, 7:
		timer := time.NewTimer(limit)
		defer timer.Stop()
		select {
		case <-w.afterSteps(rng.between(1, 6)):
		case <-timer.C:
		}
	}
	time.Sleep(rng.duration(10*time.Microsecond, 20*time.Millisecond))
}

// afterSteps returns a channel that closes when calls have taken n more steps.
func (w *world) afterSteps(n int) <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stepSignals[w.steps+n] == nil {
		w.stepSignals[w.steps+n] = make(chan struct{})
	}
	return w.stepSignals[w.steps+n]
}

// step counts the start or end of a call, a change of the store, or an HTTP request. The caller must hold w.mu.
func (w *world) step() {
	w.steps++
	if signal := w.stepSignals[w.steps]; signal != nil {
		close(signal)
	}
}

// longPause returns a wait of up to days. It often ends just before or after an entry of the store expires.
func (w *world) longPause(rng random) time.Duration {
	expiries := w.store.expiries()
	if len(expiries) > 0 && rng.percent(60) {
		untilExpiry := time.Until(pick(rng, expiries...))
		sign := pick[time.Duration](rng, -1, -1, 1)
		return untilExpiry + sign*rng.duration(time.Millisecond, time.Minute)
	}
	return pick(rng, rng.duration(5*time.Minute, 24*time.Hour), rng.duration(12*time.Hour, 7*24*time.Hour))
}

// randomForStep returns the random choices for one step of a call.
// They depend only on the seed, on which step it is, and on when it happens.
func (w *world) randomForStep(call *apiCall, step uint64) random {
	return newRandom(w.seed<<20^uint64(call.number)<<12^step, uint64(w.now()))
}

// fail records that the schedule broke a rule.
func (w *world) fail(rule, format string, args ...any) {
	detail := fmt.Sprintf(format, args...)
	w.trace.mu.Lock()
	defer w.trace.mu.Unlock()
	w.findings = append(w.findings, Finding{rule, detail})
}

// sleep waits for that long, and reports false if ctx ended first.
func sleep(ctx context.Context, length time.Duration) bool {
	if ctx.Done() == nil {
		time.Sleep(length)
		return true
	}
	timer := time.NewTimer(length)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}

// receipts are files that differ in name and content.
var receipts = func() (files []casa.Attachment) {
	for i := range casa.MaxAttachments + 2 {
		name, content := fmt.Sprintf("receipt-%d.pdf", i), fmt.Appendf(nil, "%%PDF-1.4 receipt %d", i)
		files = append(files, must(casa.BytesAttachment(name, content)))
	}
	return files
}()

// must is for the steps that only a mistake in the simulation can make fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

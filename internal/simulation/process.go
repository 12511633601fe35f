package simulation

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/casa-sdk/casa-go/casa"
)

// maxFreezes keeps a schedule short.
const maxFreezes = 2

var errDead = errors.New("the process is dead")

// process is one run of a replica, from its start until it dies.
type process struct {
	world       *world
	replica     int
	name        string
	clockOffset time.Duration // how far its clock is ahead of the true time
	client      *casa.Client
	life        context.Context // ends when the process dies
	kill        context.CancelFunc

	frozen      []period
	cutOffUntil time.Duration // it cannot reach the store until then
	diedAt      time.Duration

	attempts      []*httpAttempt // in the order in which they ended
	faultCounts   [faultCount]int
	lastFailureAt time.Duration // when an HTTP request or a store operation last failed
	loggedError   bool
	waitErr       error // the first error from [casa.Client.Wait]
}

type period struct{ from, to time.Duration }

// processOf returns the process of a replica. It starts one if none is alive.
func (w *world) processOf(replica int, rng random) *process {
	clockOffset := pick(rng, -maxSkew/2, 0, maxSkew/2)
	if w.firstReplicaOnly && replica == 0 {
		clockOffset = -maxSkew / 2
	} else if w.firstReplicaOnly {
		clockOffset = maxSkew / 2
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	previous := w.replicas[replica]
	if previous != nil && !previous.dead() {
		return previous
	}

	proc := &process{world: w, replica: replica, name: string(rune('A' + replica))}
	if previous != nil {
		proc.name, proc.clockOffset = previous.name+"'", previous.clockOffset
	} else if w.skewed {
		proc.clockOffset = clockOffset
		w.log(nil, "the clock of %s is %v ahead", proc.name, clockOffset)
	}
	proc.life, proc.kill = context.WithCancel(context.Background())
	logger := slog.New(slog.NewTextHandler(errorLog{proc}, &slog.HandlerOptions{Level: slog.LevelError}))
	proc.client = proc.newClient(casa.WithStore(storeLink{proc}, account), casa.WithLogger(logger))
	w.replicas[replica] = proc
	w.processes = append(w.processes, proc)
	return proc
}

// errorLog receives the errors that a process's client logs.
type errorLog struct{ *process }

func (l errorLog) Write(line []byte) (int, error) {
	l.world.mu.Lock()
	defer l.world.mu.Unlock()
	l.loggedError = true
	l.world.log(nil, "%s logs %q", l.name, string(line))
	return len(line), nil
}

func (w *world) everyProcess() []*process {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.processes)
}

func (p *process) newClient(opts ...casa.Option) *casa.Client {
	if p.world.paced {
		opts = append(opts, casa.WithRateLimit(1, 15*time.Second))
	}
	opts = append(opts, casa.WithBaseURL(p.world.casa.URL), casa.WithHTTPClient(&http.Client{Transport: uplink{p}}))
	return must(casa.NewClient(p.world.casa.Key, opts...))
}

func (p *process) dead() bool { return p.life.Err() != nil }

// metAny reports whether any of these faults has struck one of the process's calls.
func (p *process) metAny(faults ...fault) bool {
	return slices.ContainsFunc(faults, func(kind fault) bool { return p.faultCounts[kind] > 0 })
}

// waitUntilThawed waits for a freeze to end, and reports whether the process is still alive.
func (p *process) waitUntilThawed() bool {
	for {
		p.world.mu.Lock()
		var remaining time.Duration
		if len(p.frozen) > 0 {
			remaining = p.frozen[len(p.frozen)-1].to - p.world.now()
		}
		p.world.mu.Unlock()
		if remaining <= 0 {
			return !p.dead()
		}
		// Goroutines thaw at different instants, in an order that the seed decides.
		jitter := newRandom(p.world.seed, uint64(remaining)).duration(time.Microsecond, time.Millisecond)
		time.Sleep(remaining + jitter)
	}
}

// survives is a point at which the process can freeze or die. The odds of that are multiplied by risk.
// It reports whether the process is still alive.
func (p *process) survives(call *apiCall, rng random, risk int) bool {
	if !p.waitUntilThawed() {
		return false
	}
	for range risk {
		switch {
		case p.faultOccurs(rng, processDies):
			p.die(call)
			return false
		case p.faultOccurs(rng, processFreezes):
			p.freeze(call, rng)
			return p.waitUntilThawed()
		}
	}
	return true
}

func (p *process) die(call *apiCall) {
	w := p.world
	w.recordFault(call, processDies)
	w.mu.Lock()
	defer w.mu.Unlock()
	p.diedAt = w.now()
	p.kill()
}

func (p *process) freeze(call *apiCall, rng random) {
	w := p.world
	length := rng.duration(3*time.Second, time.Minute)
	if rng.percent(25) {
		length = rng.duration(time.Minute, 90*time.Minute)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.freezes++
	if w.freezes > maxFreezes {
		return
	}
	call.faultCounts[processFreezes]++
	p.frozen = append(p.frozen, period{w.now(), w.now() + length})
	w.log(call, "the process freezes for %v", length)
}

func (p *process) frozeDuring(from, to time.Duration) bool {
	overlaps := func(freeze period) bool { return freeze.from <= to && from <= freeze.to+time.Second }
	return slices.ContainsFunc(p.frozen, overlaps)
}

// finishBackgroundWork waits for the work that the client goes on with after its callers have given up.
func (p *process) finishBackgroundWork() {
	ctx, cancel := context.WithTimeout(context.Background(), longestCall)
	defer cancel()
	err := p.client.Wait(ctx)
	switch {
	case ctx.Err() != nil:
		p.world.fail("background work never ends", "on %s", p.name)
	case err != nil && p.waitErr == nil:
		p.waitErr = err
		p.world.log(nil, "Wait on %s says: %v", p.name, err)
	}
}

package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// maxFlight is the longest time from a request's last byte until Casa carries it out.
	maxFlight = lateUpdateWithin - time.Minute
	// maxDelay is the longest that a request or its response takes, if the response arrives.
	maxDelay = 45 * time.Second
	// maxHang is the longest that the store takes to receive an operation, or to answer it.
	maxHang = 3 * time.Minute
	// lease is how long the SDK's claim on an idempotency key lasts without renewal.
	lease = 10 * time.Second
	// lateCommitWithin is how soon the SDK expects a store to commit a change that its client has given up on.
	lateCommitWithin = time.Second
	// maxSkew is the most by which two replicas' clocks differ. The SDK allows for half a lease.
	maxSkew = 4 * time.Second
)

// fault is one thing that can go wrong.
type fault int

const (
	noFault fault = iota

	storeSlow
	storeHangs
	storeFails
	storeFailsAfter
	storeIgnoresContext
	storeCutOff
	storeAnswersLate
	storeCommitsLate // follows from other faults

	uplinkSlow
	casaSlow
	callerGivesUp
	processFreezes
	processDies

	// An HTTP request meets at most one of the faults from here on.
	connectionRefused
	connectionCut
	rateLimited
	casaRefuses
	casaForbids
	casaHangs
	requestLost
	responseLost
	responseNeverComes
	errorBefore
	errorAfter
	errorThenArrives
	transportPanics
	transportSendsTwice

	faultCount
)

var faults = [faultCount]struct {
	name       string
	maxPercent int // the highest rate that a seed can choose
}{
	noFault:             {"no fault", 0},
	storeSlow:           {"the store is slow", 40},
	storeHangs:          {"the store hangs", 10},
	storeFails:          {"the store fails", 30},
	storeFailsAfter:     {"the store acts and then fails", 30},
	storeIgnoresContext: {"the store ignores its context", 100},
	storeCutOff:         {"the store is unreachable for a while", 12},
	storeAnswersLate:    {"the store answers a change just before the lease would expire", 20},
	storeCommitsLate:    {"the store commits a change long after its client has given up", 0},
	uplinkSlow:          {"the uplink is slow", 60},
	casaSlow:            {"Casa is slow", 80},
	callerGivesUp:       {"the caller gives up", 60},
	processFreezes:      {"the process freezes", 8},
	processDies:         {"the process dies", 4},
	connectionRefused:   {"the connection is refused", 40},
	connectionCut:       {"the connection is cut before the last byte", 40},
	rateLimited:         {"429", 60},
	casaRefuses:         {"Casa refuses", 25},
	casaForbids:         {"403", 15},
	casaHangs:           {"Casa hangs until the outage ends", 0},
	requestLost:         {"the request is lost", 60},
	responseLost:        {"the response is lost", 60},
	responseNeverComes:  {"the response never comes", 10},
	errorBefore:         {"503 in place of the write", 50},
	errorAfter:          {"500 after the write", 50},
	errorThenArrives:    {"504, and the write arrives later", 50},
	transportPanics:     {"the transport panics", 25},
	transportSendsTwice: {"the transport sends twice, and gets a 429", 25},
}

func (f fault) String() string { return faults[f].name }

// reachesCasa reports whether the sandbox gets a complete request that meets this fault.
func (f fault) reachesCasa() bool {
	return !slices.Contains([]fault{rateLimited, casaRefuses, casaForbids, casaHangs, requestLost, errorBefore}, f)
}

// faultRates is the chance of each fault, in percent. Most rates are zero in any one
// schedule, because faults that are all on at once hide each other.
type faultRates [faultCount]int

// newFaultRates turns on a few faults at random, and each of the likely ones half of the time.
func newFaultRates(rng random, likely []fault) (rates faultRates) {
	share := pick(rng, 3, 10, 20, 40)
	for kind := noFault + 1; kind < faultCount; kind++ {
		if rng.percent(share) || slices.Contains(likely, kind) && rng.percent(50) {
			rates[kind] = rng.between(faults[kind].maxPercent/4, faults[kind].maxPercent)
		}
	}
	return rates
}

func (rates faultRates) String() string {
	var enabled []string
	for kind, percent := range rates {
		if percent > 0 {
			enabled = append(enabled, fmt.Sprintf("%s (%d%%)", fault(kind), percent))
		}
	}
	return strings.Join(enabled, "; ")
}

// faultOccurs reports whether that fault strikes the process this time.
func (p *process) faultOccurs(rng random, kind fault) bool {
	w := p.world
	if w.faultsEnded.Load() {
		return false
	}
	if w.firstReplicaOnly && (p.replica != 0 || !w.firstReplicaFaultsBegun.Load()) {
		return false
	}
	return rng.percent(w.faultRates[kind])
}

// requestFault returns what goes wrong with one HTTP request by chance.
func (p *process) requestFault(rng random) fault {
	const kinds = int(faultCount - connectionRefused)
	first := rng.IntN(kinds)
	for i := range kinds {
		kind := connectionRefused + fault((first+i)%kinds)
		if p.faultOccurs(rng, kind) {
			return kind
		}
	}
	return noFault
}

// outage is a fault that strikes every matching request for a time. An empty field matches any request.
type outage struct {
	period
	fault     fault
	tool      string
	home      string
	expenseID string
}

// beginOutage starts an outage now. The caller must hold w.mu.
func (w *world) beginOutage(o outage, length time.Duration) *outage {
	o.period = period{w.now(), w.now() + length}
	w.outages = append(w.outages, &o)
	w.log(nil, "OUTAGE for %v: %v (tool %q, home %q, expense %q)", length, o.fault, o.tool, o.home, o.expenseID)
	return &o
}

// outageFor returns the outage that strikes a request now, or nil.
func (w *world) outageFor(request *httpAttempt) *outage {
	w.mu.Lock()
	defer w.mu.Unlock()
	matches := func(wanted, actual string) bool { return wanted == "" || wanted == actual }
	for _, o := range w.outages {
		sameTarget := matches(o.home, request.target.Home) && matches(o.expenseID, request.target.ExpenseID)
		if w.now() < o.to && matches(o.tool, request.Tool) && sameTarget {
			return o
		}
	}
	return nil
}

package simulation

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
)

// otherName is the name of the records that are only there to fill a list.
const otherName = "Boiler"

// namedRun is a schedule in which Ensure reads a list before it creates a record.
type namedRun struct {
	*billRun
	// bills are the records that the callers keep. Several may have one name.
	bills []bill
	// namesake is the id of a record with billName that belongs to no key at first, or "" if there is none.
	namesake string
	// deletedAt is when a person deleted the namesake in the app, or zero if nobody has.
	deletedAt time.Duration
	// adopts says that a caller who gets an ExistsError adopts the namesake, as the manual's recovery loop does.
	adopts bool
}

func startEnsureByName(w *world, rng random) (finish func()) {
	r := &namedRun{billRun: newBillRun(w, rng, pick(rng, services, items))}
	r.bills = []bill{r.newBill(billKey, billName)}
	if rng.percent(30) {
		r.addStray(rng, "Dishwasher") // With this in the list, Ensure searches for an item's name too.
	}
	if rng.percent(15) {
		r.mu.Lock()
		listFails := outage{fault: pick(rng, rateLimited, errorBefore), tool: r.kind.listTool}
		r.beginOutage(listFails, rng.duration(10*time.Second, 9*time.Minute))
		r.mu.Unlock()
	}
	r.spawn(rng, pick(rng, r.keysShareName, r.keysShareName, r.appHasRecord, r.appDeletesRecord, r.storeIsLost))

	return func() {
		if len(r.bills) > 1 && r.adoptionOutlastedLock() {
			return
		}
		r.settleAndWait(rng)
		for _, record := range r.bills {
			isBlocked := r.sync(rng, record).existsError() != nil
			record.duplicateAllowed = isBlocked
			r.finishBill(rng, record)
		}
		r.checkRecords()
		r.checkOwners(rng)
		r.checkBlockedCreates()
		r.checkSentCreates()
	}
}

// keysShareName has two keys make records with one name. Neither may take the other's record for a stranger's.
func (r *namedRun) keysShareName(rng random) {
	r.log(nil, "scenario: two keys share a name")
	r.bills = append(r.bills, r.newBill("second-bill", billName))
	r.spawnSyncs(rng)
}

// appHasRecord has one or two keys find a record that a person has made.
func (r *namedRun) appHasRecord(rng random) {
	r.log(nil, "scenario: the app has the record")
	r.namesake, r.adopts = r.addStray(rng, pick(rng, billName, "water  SOFTENER")), true
	if rng.percent(50) {
		r.bills = append(r.bills, r.newBill("second-bill", pick(rng, billName, otherName)))
	}
	r.spawnSyncs(rng)
}

// appDeletesRecord has a person delete the record that is in a key's way, while a client may still have the old list.
func (r *namedRun) appDeletesRecord(rng random) {
	r.log(nil, "scenario: the record is deleted in the app")
	r.namesake = r.addStray(rng, billName)
	r.bills = append(r.bills, r.newBill("second-bill", otherName))
	r.spawnSyncs(rng)
	r.pause(rng)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.casa.DeleteRecord(r.namesake)
	r.deletedAt = r.now()
	r.log(nil, "a person deletes %s in the app", r.namesake)
}

// storeIsLost runs a sync again on an empty store.
func (r *namedRun) storeIsLost(rng random) {
	r.log(nil, "scenario: the store is lost")
	first := r.do(rng, r.bills[0].withNewValues(rng, false).job())
	r.waitUntilIdle()
	must(r, r.store.DeleteAccount(context.Background(), account))
	r.log(nil, "the store loses the account")
	for _, create := range r.writesOf(first) {
		r.namesake, r.adopts = create.recordID, true
		r.strays = append(r.strays, create.recordID)
	}
	r.spawnSyncs(rng)
}

func (r *namedRun) spawnSyncs(rng random) {
	r.spawnCallers(rng, func(rng random) { r.sync(rng, pick(rng, r.bills...)) })
}

// sync calls Ensure with new values, and may adopt the record that it finds. It returns the last call of Ensure.
func (r *namedRun) sync(rng random, record bill) *apiCall {
	work := record.withNewValues(rng, r.withFiles).job()
	work.mayFindRecord = true
	call := r.do(rng, work)
	exists := call.existsError()
	foundOnlyNamesake := exists != nil && len(exists.Rows) == 1 && exists.Rows[0].ID == r.namesake
	if !r.adopts || !foundOnlyNamesake {
		return call
	}
	if r.do(rng, record.adoptJob(r.namesake)).status != agent.StatusDone {
		return call
	}
	return r.do(rng, work)
}

func (c *apiCall) existsError() *casa.ExistsError {
	exists, _ := errors.AsType[*casa.ExistsError](c.err)
	return exists
}

// checkBlockedCreates fails an ExistsError that names no record which may have been without a key during the call.
func (r *namedRun) checkBlockedCreates() {
	for call, wanted := range callsOf[bill](r.world) {
		exists := call.existsError()
		if exists == nil {
			continue
		}
		mayBeUnowned := func(row casa.Row) bool { return r.mayBeUnownedDuring(call, row.ID) }
		if wanted.name != billName || !slices.ContainsFunc(exists.Rows, mayBeUnowned) {
			r.fail("a healthy create is blocked", "%v: %v", call, exists)
		}
		if r.hadRecordBeforeRead(call, wanted.key) {
			r.fail("a key that has a record gets an ExistsError", "%v", call)
		}
	}
}

// hadRecordBeforeRead reports whether the create of the key's own record was sent before the call had its list.
func (r *namedRun) hadRecordBeforeRead(call *apiCall, key string) bool {
	listedAt := call.began
	for _, read := range call.process.attempts {
		if read.call == call {
			listedAt = read.endedAt
		}
	}
	return slices.ContainsFunc(r.requests, func(request *httpAttempt) bool {
		madeRecord := request.Tool == r.kind.createTool && request.stored && request.recordID != r.namesake
		return madeRecord && request.call.subject.(bill).key == key && request.sentAt < listedAt
	})
}

func (r *namedRun) mayBeUnownedDuring(call *apiCall, recordID string) bool {
	if recordID == r.namesake {
		deletedEarlier := r.deletedAt > 0 && r.deletedAt < call.began
		// A read that fails cannot show the deletion, so the client goes by the list that it has.
		knownAsDeleted := deletedEarlier && !call.process.lackedListDuring(call.began, call.ended)
		return !knownAsDeleted && !r.wasAdoptedBefore(call.began, recordID)
	}
	// A key gives up the record that it has made if it adopts another.
	for _, create := range r.storedWrites(func(request *httpAttempt) bool { return request.recordID == recordID }) {
		for adopter, adopted := range callsOf[adoption](r.world) {
			if adopted.key == create.call.subject.(bill).key && adopter.began < call.ended {
				return true
			}
		}
	}
	return false
}

// checkSentCreates fails a create that duplicates the namesake, unless the manual says that the check can miss it.
func (r *namedRun) checkSentCreates() {
	if r.namesake == "" {
		return
	}
	for _, create := range r.requests {
		wanted, _ := create.call.subject.(bill)
		isChecked := create.Tool == r.kind.createTool && wanted.name == billName && !wanted.duplicateAllowed
		isNamesakeItself := len(r.writesOf(create.call)) > 0 && r.writesOf(create.call)[0].recordID == r.namesake
		deletedEarlier := r.deletedAt > 0 && r.deletedAt < create.sentAt
		if !isChecked || isNamesakeItself || deletedEarlier {
			continue
		}
		if !create.followsFailedRead() && !r.mayBelongToOtherKey(wanted.key, create.sentAt) {
			r.fail("a listed record is created again", "%v", create.call)
		}
	}
}

// mayBelongToOtherKey reports whether, by that time, another key had tried to adopt the namesake or to create its like.
func (r *namedRun) mayBelongToOtherKey(key string, at time.Duration) bool {
	for call, adopted := range callsOf[adoption](r.world) {
		if adopted.key != key && call.began < at {
			return true
		}
	}
	for call, other := range callsOf[bill](r.world) {
		if other.key != key && other.name == billName && call.began < at && call.changedStore {
			return true
		}
	}
	return false
}

// followsFailedRead reports whether Ensure may have gone ahead with this create because it could not read the list.
// A caller without a deadline waits for several tries.
func (a *httpAttempt) followsFailedRead() bool {
	const tries = 3
	proc, failures := a.call.process, 0
	for _, read := range proc.listReads(0, a.sentAt) {
		if read.gaveNoList() {
			failures++
		}
	}
	triedEnough := failures >= tries || a.call.deadline > 0
	return triedEnough && proc.lackedListDuring(a.call.began, a.sentAt)
}

// lackedListDuring reports whether a call of the process failed to read a list in that time, or so shortly before
// it that the client would not have tried again.
func (p *process) lackedListDuring(from, to time.Duration) bool {
	const skippedFor = time.Minute
	lastReads := map[*apiCall]*httpAttempt{}
	for _, read := range p.listReads(from-skippedFor, to) {
		lastReads[read.call] = read
	}
	for _, read := range lastReads {
		if read.gaveNoList() {
			return true
		}
	}
	return p.frozeDuring(from-skippedFor, to)
}

// listReads returns the attempts to read a list that ended in that time, oldest first.
func (p *process) listReads(from, to time.Duration) (reads []*httpAttempt) {
	for _, attempt := range p.attempts {
		// An attempt that broke off early has no tool, and may have been a read.
		mayBeList := attempt.isRead && !attempt.isProbe() || attempt.Tool == ""
		if mayBeList && attempt.endedAt > from && attempt.endedAt <= to {
			reads = append(reads, attempt)
		}
	}
	return reads
}

func (a *httpAttempt) gaveNoList() bool { return a.outcome == failed || a.outcome == abandoned }

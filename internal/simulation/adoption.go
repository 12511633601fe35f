package simulation

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

// ownersLease is how long a client that has died can keep the others from giving a record to a key.
const ownersLease = 30 * time.Second

// startAdoption changes which key a record belongs to, without creating one.
func startAdoption(w *world, rng random) (finish func()) {
	r := newBillRun(w, rng, pick(rng, services, items))
	return pick(rng, r.keysRaceForRecord, r.keysRaceForRecord, r.keyAdoptsDuringSync, r.keyIsRenamed)(rng)
}

// keysRaceForRecord has several keys try to get one record. The winner then keeps it up to date.
func (r *billRun) keysRaceForRecord(rng random) (finish func()) {
	r.log(nil, "scenario: keys race for one record")
	recordID := r.addStray(rng, billName)
	keys := rng.between(2, 3)
	for i := range keys {
		record := r.newBill(fmt.Sprint("bill-", i), billName)
		r.spawn(rng, func(rng random) {
			r.pause(rng)
			adopt := pick(rng, record.adoptJob, record.rememberJob, record.supplyIDJob)
			call := r.do(rng, adopt(recordID))
			r.checkAdoptionTime(call, keys-1)
			if call.status == agent.StatusDone {
				r.do(rng, record.withNewValues(rng, r.withFiles).job())
			}
		})
	}

	return func() {
		if r.adoptionOutlastedLock() {
			return
		}
		r.settleAndWait(rng)
		owner := r.checkOwners(rng)[recordID]
		if owner == "" {
			owner = "bill-0"
			r.mustFinish(rng, r.newBill(owner, billName).adoptJob(recordID))
		}
		r.finishBill(rng, r.newBill(owner, billName))
		r.checkRecords()
		r.checkNothingCreated()
	}
}

// keyAdoptsDuringSync has a key adopt its own record again, or a replacement for it, while callers use the key.
func (r *billRun) keyAdoptsDuringSync(rng random) (finish func()) {
	r.log(nil, "scenario: a key adopts a record during a sync")
	replacement := r.addStray(rng, otherName)
	return r.keepOneRecord(rng, func(rng random) {
		r.pause(rng)
		recordID := replacement
		creates := r.storedWrites(func(request *httpAttempt) bool { return request.Tool == r.kind.createTool })
		if len(creates) > 0 && rng.percent(40) {
			recordID = creates[0].recordID
		}
		work := r.newBill(billKey, billName).adoptJob(recordID)
		work.mayBeInvalid = false
		r.do(rng, work)
	})
}

// keyIsRenamed renames a key or its home between two syncs, and repeats that until it succeeds.
func (r *billRun) keyIsRenamed(rng random) (finish func()) {
	r.log(nil, "scenario: a key or its home is renamed")
	before := r.newBill(billKey, billName)
	before.home = casatest.DefaultHome
	after := before
	rename := job{name: "RenameKey", run: func(ctx context.Context, proc *process) report {
		return reportOfError(proc.client.RenameKey(ctx, before.key, after.key))
	}}
	if rng.percent(60) {
		after.key = "renamed-bill"
	} else {
		after.home = "Cottage"
		rename = job{name: "RenameHome", run: func(ctx context.Context, proc *process) report {
			return reportOfError(proc.client.RenameHome(ctx, before.home, after.home))
		}}
	}

	recordID, renamed := r.addStray(rng, billName), false
	setup := r.casa.Client(casa.WithStore(r.store, account))
	past := casa.KeyedWrite{Key: before.key, Tool: r.kind.createTool, Home: before.home, Done: true, RecordID: recordID}
	must(r, setup.RememberWrite(context.Background(), past))
	r.spawn(rng, func(rng random) {
		r.do(rng, before.withNewValues(rng, r.withFiles).job())
		r.waitUntilIdle() // The manual asks that nothing uses the old name any more.
		if after.home != before.home {
			r.casa.RenameHome(before.home, after.home)
		}
		for try := 0; try < 3 && !renamed; try++ {
			r.pause(rng)
			renamed = r.do(rng, rename).status == agent.StatusDone
		}
		if renamed {
			r.do(rng, after.withNewValues(rng, r.withFiles).job())
		}
	})

	return func() {
		r.settleAll(rng)
		r.mustFinish(rng, rename)
		r.settleAndWait(rng)
		r.finishBill(rng, after)
		r.checkRecords()
		r.checkOwners(rng)
		r.checkNothingCreated()
	}
}

func (r *billRun) checkNothingCreated() {
	for _, request := range r.requests {
		if request.Tool == r.kind.createTool {
			r.fail("a key that has a record creates another", "%v", request.call)
		}
	}
}

// checkAdoptionTime fails a call that waits for more than one lease for each of its rivals, although its store works.
func (r *billRun) checkAdoptionTime(call *apiCall, rivals int) {
	const storeTime = 15 * time.Second // for all the operations of a store that is only slow
	r.mu.Lock()
	defer r.mu.Unlock()
	hindered := call.process.metAny(storeHangs) || call.froze()
	if !hindered && call.ended-call.began > time.Duration(rivals)*ownersLease+storeTime {
		r.fail("an adoption waits too long for another", "%v, for %v", call, call.ended-call.began)
	}
}

// checkOwners fails a record that belongs to two keys, and an adoption that was refused although no other key had
// the record. It returns each record's key, by the record's id.
func (r *billRun) checkOwners(rng random) map[string]string {
	var writes []casa.KeyedWrite
	r.mustFinish(rng, job{name: "KeyedWrites", run: func(ctx context.Context, proc *process) report {
		var err error
		writes, err = proc.client.KeyedWrites(ctx, "")
		return reportOfError(err)
	}})
	owners := map[string]string{}
	for _, write := range writes {
		if other := owners[write.RecordID]; other != "" && write.RecordID != "" {
			r.fail("a record belongs to two keys", "%s and %s", other, write.Key)
		}
		owners[write.RecordID] = write.Key
	}
	for call, adopted := range callsOf[adoption](r.world) {
		owner := owners[adopted.recordID]
		switch {
		case call.status == agent.StatusDone && owner == "":
			r.fail("an adoption is done, but not stored", "%v", call)
		case errors.Is(call.err, casa.ErrInvalid) && (owner == "" || owner == adopted.key):
			r.fail("an adoption is refused although no other key has the record", "%v: %v", call, call.err)
		}
	}
	return owners
}

// adoptionOutlastedLock reports whether the store carried out an adoption long after that had failed. The store has no
// transaction over two entries, so no lock can then keep a second key from getting the record.
func (r *billRun) adoptionOutlastedLock() bool {
	for call := range callsOf[adoption](r.world) {
		if call.status != agent.StatusDone && call.metAny(storeCommitsLate) {
			return true
		}
	}
	return false
}

// wasAdoptedBefore reports whether a call had given the record to a key by that time.
func (r *billRun) wasAdoptedBefore(at time.Duration, recordID string) bool {
	for call, adopted := range callsOf[adoption](r.world) {
		if adopted.recordID == recordID && call.status == agent.StatusDone && call.ended < at {
			return true
		}
	}
	return false
}

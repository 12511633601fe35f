package simulation

import (
	"context"
	"slices"
	"time"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
)

// lateUpdateWithin is how long Ensure refuses to send other values after an update that got no response.
const lateUpdateWithin = 10 * time.Minute

// recordVersion is what a record held from one write on.
type recordVersion struct {
	fields
	recordID string
	write    *httpAttempt
}

// billRun is a schedule in which callers keep records of one kind up to date.
type billRun struct {
	*world
	kind      recordKind
	withFiles bool
	erased    bool // the store forgets a key once, so a second record is right
	versions  []recordVersion
	// strays are the ids of the records that were in Casa without belonging to any key.
	strays []string
}

func newBillRun(w *world, rng random, kind recordKind) *billRun {
	r := &billRun{world: w, kind: kind, withFiles: rng.percent(40)}
	r.onStored = r.keepVersion
	return r
}

func (r *billRun) newBill(key, name string) bill { return bill{kind: r.kind, key: key, name: name} }

func startEnsure(w *world, rng random) (finish func()) {
	return newBillRun(w, rng, expenses).keepOneRecord(rng, nil)
}

func startEnsureAndErase(w *world, rng random) (finish func()) {
	r := newBillRun(w, rng, expenses)
	r.erased = true
	return r.keepOneRecord(rng, r.erase)
}

// keepOneRecord has several callers use one key. If interfere is not nil, it runs beside them.
func (r *billRun) keepOneRecord(rng random, interfere func(random)) (finish func()) {
	record := r.newBill(billKey, billName)
	r.spawn(rng, func(rng random) {
		if rng.percent(70) {
			r.do(rng, record.withNewValues(rng, r.withFiles && rng.percent(30)).job())
		}
		if interfere != nil {
			r.spawn(rng, interfere)
		}
		r.spawnCallers(rng, func(rng random) { r.do(rng, record.withNewValues(rng, r.withFiles).job()) })
	})

	return func() {
		r.settleAndWait(rng)
		r.finishBill(rng, record)
		r.checkRecords()
	}
}

// spawnCallers starts up to three actors, each of which calls act once or twice.
func (r *billRun) spawnCallers(rng random, act func(random)) {
	for range rng.between(1, 3) {
		r.spawn(rng, func(rng random) {
			for range rng.between(1, 2) {
				r.pause(rng)
				if rng.percent(15) {
					time.Sleep(rng.duration(time.Minute, time.Hour))
				}
				act(rng)
			}
		})
	}
}

// settleAndWait does what is needed, after the faults have ended, for Ensure to accept any values.
func (r *billRun) settleAndWait(rng random) {
	r.checkLastWins()
	if rng.percent(50) {
		r.settleAll(rng)
	} else {
		r.settleAll(rng, r.kind.updateTool) // Ensure resends an update in doubt by itself.
	}
	time.Sleep(lateUpdateWithin + maxSkew)
}

// finishBill gives the record new values once or twice, which must succeed.
func (r *billRun) finishBill(rng random, record bill) {
	last := []write{record.withNewValues(rng, r.withFiles), record.withNewValues(rng, r.withFiles)}
	r.previewAndFinish(rng, last[:rng.between(1, 2)])
}

// addStray makes a record that belongs to no key, as a person does in the app. It returns the record's id.
func (r *billRun) addStray(rng random, name string) string {
	stray := r.newBill(billKey, name).withNewValues(rng, false)
	stray.duplicateAllowed = true
	app := r.casa.Client(casa.WithStore(casa.NewMemoryStore(), "app"))
	id, _ := must(stray.send(context.Background(), app)).CreatedID()
	r.keepVersion(&httpAttempt{call: &apiCall{}, arrivesAt: r.now()})
	r.strays = append(r.strays, id)
	r.log(nil, "a person adds the %s %q in the app, as %s", r.kind.name, name, id)
	return id
}

// erase makes the store forget the record.
func (r *billRun) erase(rng random) {
	r.pause(rng)
	if rng.percent(40) {
		r.do(rng, job{name: "Forget", mayBeInvalid: true, run: func(ctx context.Context, proc *process) report {
			return reportOfError(proc.client.Forget(ctx, billKey))
		}})
		return
	}
	deleteAccount := func(ctx context.Context, proc *process) report {
		return reportOfError(storeLink{proc}.DeleteAccount(ctx, account))
	}
	r.do(rng, job{name: "DeleteAccount", mayOutlastContext: true, run: deleteAccount})
}

// keepVersion notes the new values of each record that a write has changed.
func (r *billRun) keepVersion(request *httpAttempt) {
	for _, record := range r.casa.Records(r.kind.name) {
		version := recordVersion{fields: r.kind.fieldsOf(record), recordID: record.ID, write: request}
		versions := r.versionsOf(record.ID)
		if len(versions) == 0 || versions[len(versions)-1].fields != version.fields {
			r.versions = append(r.versions, version)
		}
	}
}

func (r *billRun) versionsOf(recordID string) []recordVersion {
	ofOtherRecord := func(version recordVersion) bool { return version.recordID != recordID }
	return slices.DeleteFunc(slices.Clone(r.versions), ofOtherRecord)
}

// checkLastWins fails a write that changes a record after a later call has been told that it is done.
func (r *billRun) checkLastWins() {
	for call := range callsOf[bill](r.world) {
		for _, version := range r.versionsOf(call.recordID) {
			fromEarlierCall := version.write.call.ended < call.began
			if call.status == agent.StatusDone && fromEarlierCall && version.write.arrivesAt > call.ended {
				r.fail("a late update overwrites a newer value", "%v after %v", version.write.call, call)
			}
		}
	}
}

func (r *billRun) checkRecords() {
	r.checkOneRecordForEachKey()
	type attachment struct{ recordID, name string }
	attached := map[attachment]int{}
	for _, file := range r.casa.Files() {
		key := attachment{file.RecordID, file.Name}
		attached[key]++
		if attached[key] == 2 {
			r.fail("a file is attached twice", "%s", file.Name)
		}
	}
	for call, wanted := range callsOf[bill](r.world) {
		if call.status != agent.StatusDone {
			continue
		}
		if !r.heldDuring(call, wanted.fields) {
			r.fail("Ensure reports a value that Casa does not hold", "%v", call)
		}
		for _, file := range receipts[:wanted.files] {
			if attached[attachment{call.recordID, file.Filename}] == 0 {
				r.fail("Ensure reports a file that Casa does not hold", "%v: %s", call, file.Filename)
			}
		}
	}
}

func (r *billRun) checkOneRecordForEachKey() {
	allowed := 1
	if r.erased {
		allowed = 2
	}
	created := map[string]int{}
	for _, create := range r.storedWrites(func(request *httpAttempt) bool { return request.Tool == r.kind.createTool }) {
		key := create.call.subject.(bill).key
		if !slices.Contains(r.strays, create.recordID) {
			created[key]++
		}
		if created[key] > allowed {
			r.fail("a write is made twice", "%d records for the key %s", created[key], key)
		}
	}
}

// heldDuring reports whether the call's record had those values at some moment of the call.
func (r *billRun) heldDuring(call *apiCall, want fields) bool {
	versions := r.versionsOf(call.recordID)
	for i, version := range versions {
		replacedBefore := i+1 < len(versions) && versions[i+1].write.arrivesAt < call.began
		if version.fields == want && version.write.arrivesAt <= call.ended && !replacedBefore {
			return true
		}
	}
	return false
}

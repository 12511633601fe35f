package simulation

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
)

const (
	billKey = "bill"
	// lateUpdateWithin is how long Ensure refuses to send other values after an update that got no response.
	lateUpdateWithin = 10 * time.Minute
)

// fields are the values of the record that Ensure keeps. There are few, so that the same ones often recur.
type fields struct {
	amount float64
	payee  string
}

// bill is what one call of Ensure wants.
type bill struct {
	fields
	files int
}

func newBill(rng random, withFiles bool) bill {
	wanted := bill{fields: fields{float64(rng.between(1, 3)), pick(rng, "", "Ana", "Rui")}}
	if withFiles {
		wanted.files = pick(rng, 0, 1, 1, 2, 2, len(receipts))
	}
	return wanted
}

func (b bill) send(ctx context.Context, client *casa.Client) (*casa.Result, error) {
	args := casa.CreateExpenseArgs{Amount: b.amount, Payee: b.payee, Category: casa.ExpenseCategoryRepairs}
	return casa.Ensure(ctx, client, billKey, args, casa.WithAttachments(receipts[:b.files]...))
}

func (b bill) job() job {
	return job{
		name:    fmt.Sprintf("Ensure $%v to %q with %d files", b.amount, b.payee, b.files),
		subject: b,
		run:     func(ctx context.Context, proc *process) report { return reportOfResult(b.send(ctx, proc.client)) },
	}
}

// recordVersion is what a record held from one write on.
type recordVersion struct {
	fields
	recordID string
	write    *httpAttempt
}

// billRun is a schedule in which callers keep one record up to date.
type billRun struct {
	*world
	erased   bool // the store forgets the record once, so a second one is right
	versions []recordVersion
}

func startEnsure(w *world, rng random) (finish func()) { return (&billRun{world: w}).start(rng) }

func startEnsureAndErase(w *world, rng random) (finish func()) {
	return (&billRun{world: w, erased: true}).start(rng)
}

func (r *billRun) start(rng random) (finish func()) {
	r.onStored = r.keepVersion
	withFiles := rng.percent(40)
	first := newBill(rng, false)
	r.spawn(rng, func(rng random) {
		if rng.percent(70) {
			r.do(rng, first.job())
		}
		if r.erased {
			r.spawn(rng, r.erase)
		}
		for range rng.between(1, 3) {
			r.spawn(rng, func(rng random) {
				for range rng.between(1, 2) {
					r.pause(rng)
					if rng.percent(15) {
						time.Sleep(rng.duration(time.Minute, time.Hour))
					}
					r.do(rng, newBill(rng, withFiles).job())
				}
			})
		}
	})

	return func() {
		r.checkLastWins()
		if rng.percent(50) {
			r.settleAll(rng)
		} else {
			r.settleAll(rng, updateTool) // Ensure resends an update in doubt by itself.
		}
		time.Sleep(lateUpdateWithin + maxSkew)
		last := []write{newBill(rng, withFiles), newBill(rng, withFiles)}
		r.previewAndFinish(rng, last[:rng.between(1, 2)])
		r.checkRecords()
	}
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
	for _, record := range r.casa.Records("expense") {
		version := recordVersion{recordID: record.ID, write: request}
		version.amount, _ = record.Fields["amount"].(float64)
		version.payee, _ = record.Fields["payee"].(string)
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
	if records := len(r.casa.Records("expense")); records > 2 || records > 1 && !r.erased {
		r.fail("a write is made twice", "%d expenses for one key", records)
	}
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

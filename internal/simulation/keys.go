package simulation

import (
	"context"
	"fmt"
	"time"

	"github.com/casa-sdk/casa-go/casa"
)

// invoice is a write with an idempotency key.
type invoice struct {
	key    string
	amount int
	files  int
}

func (i invoice) send(ctx context.Context, client *casa.Client) (*casa.Result, error) {
	args := casa.CreateExpenseArgs{Amount: float64(i.amount), Category: casa.ExpenseCategoryRepairs, Description: i.key}
	files := casa.WithAttachments(receipts[:i.files]...)
	return client.CreateExpense(ctx, args, casa.WithIdempotencyKey(i.key), files)
}

func (i invoice) job() job {
	return job{
		name:    fmt.Sprintf("CreateExpense of $%d with the key %s", i.amount, i.key),
		subject: i,
		run:     func(ctx context.Context, proc *process) report { return reportOfResult(i.send(ctx, proc.client)) },
	}
}

// startKeys has callers repeat one or two keyed writes. Sometimes one reuses a key for another amount.
func startKeys(w *world, rng random) (finish func()) {
	invoices := []invoice{{"invoice-1", 100, rng.IntN(2)}, {"invoice-2", 200, 0}}[:pick(rng, 1, 1, 1, 2)]
	keyIsReused := rng.percent(15)
	for range rng.between(1, 3) {
		w.spawn(rng, func(rng random) {
			for range rng.between(1, 3) {
				w.pause(rng)
				inv := pick(rng, invoices...)
				if keyIsReused && rng.percent(40) {
					inv.amount++
				}
				work := inv.job()
				work.mayBeInvalid = keyIsReused
				w.do(rng, work)
			}
		})
	}

	return func() { w.finishKeys(rng, invoices) }
}

// startExpiringLeases cuts a sender off in the middle of a write. Operators are ready
// to settle the write as soon as its lease expires, and to send it again.
func startExpiringLeases(w *world, rng random) (finish func()) {
	inv := invoice{"invoice-1", 100, 0}
	w.faultRates[pick(rng, storeAnswersLate, storeCutOff, processFreezes)] = rng.between(10, 80)
	longestPause := pick(rng, 100*time.Millisecond, time.Minute) // of an operator
	switch rng.IntN(3) {
	case 0:
		w.faultRates[uplinkSlow] = 100
		longestPause = 100 * time.Millisecond
	case 1: // With these, one call can be in doubt twice.
		w.faultRates[casaSlow], w.faultRates[rateLimited], w.faultRates[responseLost] = 100, 80, 100
		longestPause = 10 * time.Minute
	}
	w.skewed, w.firstReplicaOnly = rng.percent(70), rng.percent(70)
	w.firstReplicaFaultsBegun.Store(rng.percent(50))
	w.spawn(rng, func(rng random) { w.doOn(0, rng, inv.job()) })
	for range 2 {
		w.spawn(rng, func(rng random) {
			pause := func(rng random) { time.Sleep(rng.duration(longestPause/30, longestPause)) }
			for range rng.between(1, 2) {
				time.Sleep(rng.duration(time.Second, 2*lease))
				w.operate(rng, pause)
				if rng.percent(60) {
					w.do(rng, inv.job())
				}
			}
		})
	}
	return func() { w.finishKeys(rng, []invoice{inv}) }
}

// finishKeys sends each invoice once more, with the amount that Casa already has if it has one.
func (w *world) finishKeys(rng random, invoices []invoice) {
	w.settleAll(rng)
	var last []write
	for _, inv := range invoices {
		if writes := w.writesOfKey(inv.key); len(writes) > 0 {
			inv = writes[0].call.subject.(invoice)
		}
		last = append(last, inv)
	}
	w.previewAndFinish(rng, append(last, last[:rng.IntN(2)]...))
	w.checkKeys(invoices)
}

func (w *world) writesOfKey(key string) []*httpAttempt {
	return w.storedWrites(func(request *httpAttempt) bool {
		inv, _ := request.call.subject.(invoice)
		return inv.key == key
	})
}

func (w *world) checkKeys(invoices []invoice) {
	if records := w.casa.Records("expense"); len(records) > len(invoices) {
		w.fail("a write is made twice", "%d expenses for %d keys", len(records), len(invoices))
	}
	for call, inv := range callsOf[invoice](w) {
		w.checkNotSent(call)
		writes := w.storedWrites(func(request *httpAttempt) bool { return request.call.subject == inv })
		w.checkDone(call, writes)
	}
}

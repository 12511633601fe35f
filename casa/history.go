package casa

import (
	"context"
	"fmt"
	"strconv"

	"github.com/casa-sdk/casa-go/casa/internal/ledger"
)

// history is the writes of one key of [Ensure]: a create, and then numbered
// changes. Each is a write of the ledger, and says what the record holds after
// it. Change n+1 is planned only once change n is done, so replicas compete for
// one key, a write in doubt holds up the later ones, and a crash leaves nothing to mend.
type history struct {
	create  ledger.Write
	latest  ledger.Write // the create, if there is no change
	changes int
}

func changeKey(name string, n int) ledger.Key {
	return ledger.Key{ID: fmt.Sprintf("ensure/%d/%s", n, name), Name: name}
}

// history waits for a write that is under way.
func (r *record) history(ctx context.Context) (h history, err error) {
	if h.create, err = r.await(ctx, userKey(r.key)); err != nil {
		return h, err
	}
	if h.create.State != ledger.NotSent && h.create.Tool != r.create.Name {
		return h, keyReused(h.create, ledger.Write{Key: h.create.Key, Tool: r.create.Name})
	}
	if h.latest = h.create; h.create.State != ledger.Done {
		return h, nil
	}

	// The bookmark is the number of a change that is done. It only spares reading the ones before.
	bookmark, err := r.client.ledger.Get(ctx, "ensure/bookmark/"+r.key)
	if err != nil {
		return h, err
	}
	marked, _ := strconv.Atoi(string(bookmark.Value))
	if h, err = r.follow(ctx, h, max(marked, 1)); err == nil && h.changes < marked {
		h, err = r.follow(ctx, h, 1) // the bookmark has outlived the erasure of its account
	}
	if err == nil && h.latest.State == ledger.Done && h.changes != marked {
		bookmark.Value = []byte(strconv.Itoa(h.changes))
		_, _ = r.client.ledger.Put(ctx, &bookmark) // the next call tries again
	}
	return h, err
}

// follow reads the changes from number n, up to one that is missing or not done.
func (r *record) follow(ctx context.Context, h history, n int) (history, error) {
	for ; h.latest.State == ledger.Done; n++ {
		w, err := r.await(ctx, changeKey(r.key, n))
		if err != nil || w.State == ledger.NotSent {
			return h, err
		}
		h.latest, h.changes = w, n
	}
	return h, nil
}

func (r *record) await(ctx context.Context, key ledger.Key) (ledger.Write, error) {
	w, err := r.client.ledger.Await(ctx, key.ID)
	if err != nil && w.Unfinished() {
		err = doubtError(w, err)
	}
	return w, err
}

func doubtError(w ledger.Write, waitErr error) error {
	return &CallError{Tool: w.Tool, CorrelationID: w.CorrelationID, OutcomeUnknown: true, Err: stillInDoubt(w, waitErr)}
}

func replayOf(w ledger.Write) *Result {
	return &Result{OK: true, Tool: w.Tool, Text: decodeAnswer(w.Answer).Result, CorrelationID: w.CorrelationID, Replayed: true, Raw: w.Answer}
}

// withRecord has res name the record, as the answer to an update or an attachment does not.
func (h history) withRecord(res *Result) *Result {
	if h.create.State == ledger.Done {
		res.Created = decodeAnswer(h.create.Answer).Created
	}
	return res
}

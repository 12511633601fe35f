package casa

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/answer"
	"github.com/casa-sdk/casa-go/casa/internal/idempotency"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// Adopt tells [Ensure] that the record with that id exists, belongs to key, and
// holds args and files. It sends nothing. Later calls of Ensure send what
// differs from args. So give the record's home and required fields as they are
// in Casa, and leave out only an optional field whose value you do not know.
// Files that the key has already attached still count as attached.
//
// Use it for a record that was made in the app or by an earlier program, or
// after a person has made a change that Ensure could not. An id that belongs to
// another key is [ErrInvalid]: see [Client.RenameKey]. If one of the key's
// writes is in doubt, settle that first.
func Adopt[Args RecordArgs](ctx context.Context, c *Client, key, recordID string, args Args, files ...Attachment) (err error) {
	defer func() { err = c.explain(err, fmt.Sprintf("adopting %.200q", key)) }()
	r, err := newRecord(ctx, c, key, &args, []CallOption{WithAttachments(files...)})
	if err == nil {
		recordID, err = c.takeRecordID(ctx, recordID, key)
	}
	if err == nil && recordID == "" {
		err = transport.Invalid("the record's id is required")
	}
	if err == nil {
		err = c.ledger.SetAddress(ctx)
	}
	if err != nil {
		return err
	}
	_, err = c.ledger.Change(ctx, r.key.ID, func(w ledger.Write) (ledger.Event, error) {
		if w.Unfinished() {
			return nil, doubtError(w, idempotency.StillInDoubt(w, nil))
		}
		return ledger.Replace{Write: r.adopted(w, recordID), Seen: w}, r.check(w, nil)
	})
	return err
}

// adopted returns what replaces w, the key's latest write.
func (r *wantedRecord) adopted(w ledger.Write, id string) ledger.Write {
	next := ledger.Write{Key: r.key, State: ledger.Done, Sender: rand.Text(), Tool: r.create.Name, SentAt: time.Now().UTC(), ByPerson: true}
	next.Answer = answer.Substitute(next.Tool, toldDone, id)
	first, has := w.FirstWrite(), knownContents(w)
	if first.State == ledger.NotSent || first.Fingerprint == "" {
		next.Fingerprint, next.Contents = r.want.Fingerprint(), r.want.Stored(r.key.Name)
		return next
	}
	if createdID(first) != id {
		first.Answer, first.ByPerson = next.Answer, true
	}
	_, added := r.filesNotIn(has.Files)
	has.Home, has.Files, has.Unsure = r.want.Home, slices.Concat(has.Files, added), nil
	has.Fields = r.want.FieldHashes(cmp.Or(has.FormerKey, r.key.Name), nil)
	next.First, next.Contents = &first, has
	return next
}

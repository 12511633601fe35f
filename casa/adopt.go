package casa

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// Adopt tells [Ensure] that the record with that id exists, belongs to key, and
// holds args and files. It sends nothing. Later calls of Ensure send what
// differs from args, so leave out any field whose value you do not know.
// Files that the key has already attached still count as attached.
//
// Use it once for a record that was made in the app or by an earlier program,
// or after a person has made a change that Ensure could not. If one of the
// key's writes is in doubt, settle that first.
func Adopt[Args RecordArgs](ctx context.Context, c *Client, key, recordID string, args Args, files ...Attachment) error {
	r, err := newRecord(ctx, c, key, &args, []CallOption{WithAttachments(files...)})
	if recordID = strings.TrimSpace(recordID); err == nil && recordID == "" {
		err = transport.Invalid("the record's id is required")
	}
	for adopted := false; err == nil && !adopted; {
		adopted, err = r.adopt(ctx, recordID)
	}
	return c.explain(err, fmt.Sprintf("adopting %.200q", key))
}

// adopt makes one change to the store, and reports whether that was the last.
func (r *record) adopt(ctx context.Context, id string) (bool, error) {
	h, err := r.history(ctx)
	if err != nil {
		return false, err
	}
	w := ledger.Write{Key: userKey(r.key), Tool: r.create.Name, SentAt: time.Now().UTC(), Fingerprint: r.want.fingerprint, Contents: r.want.Contents}
	last := true
	switch {
	case h.latest.Unfinished():
		return false, doubtError(h.latest, nil)
	case h.create.State == ledger.NotSent:
	case lacksArguments(h.create):
		h.create.Fingerprint, h.create.Contents = w.Fingerprint, w.Contents
		w = h.create
	case createdID(h.create) != id:
		w, last = h.create, false
	default:
		w.Key = changeKey(r.key, h.changes+1)
		_, added := r.filesNotIn(h.latest.Contents.Files)
		w.Contents.Files = slices.Concat(h.latest.Contents.Files, added)
	}
	if err := r.client.markDone(&w, id); err != nil {
		return false, err
	}
	saved, err := r.client.ledger.Save(ctx, &w)
	return saved && last, err
}

package casa

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/answer"
	"github.com/casa-sdk/casa-go/casa/internal/idempotency"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// Adopt tells [Ensure] that the record with that id exists and belongs to key. It
// sends nothing. Use it for a record that was made in the app or by an earlier
// program, after an [*ExistsError], or after a person has made a change that Ensure could not.
//
// In args, give only the values that you know the record to hold, which may be none. The next Ensure sends each of
// its fields that differs or was left out here. It does not empty a field that both calls leave out. No tool can
// change a record's home, or a field such as ItemID, so if you leave one of those out, the next Ensure assumes that
// the record already has the value that you pass to it. An empty Home is left out too, even on a client with
// [WithHome].
//
// The files are those that the record already holds. Ensure attaches any others.
// If the key had this record before, the files that it attached to it still count.
//
// An id that belongs to another key is [ErrInvalid]: see [Client.RenameKey]. If one
// of the key's writes is in doubt, settle that first.
func Adopt[Args RecordArgs](
	ctx context.Context, c *Client, key, recordID string, args Args, files ...Attachment,
) error {
	record := newRecord(c, key, &args, []CallOption{WithAttachments(files...), WithUnsetFieldsKept()})
	return c.explain(record.adopt(ctx, strings.TrimSpace(recordID)), fmt.Sprintf("adopting %.200q", key))
}

func (r *wantedRecord) adopt(ctx context.Context, id string) error {
	if err := r.encode(ctx); err != nil {
		return err
	}
	if id == "" {
		return transport.Invalid("the record's id is required")
	}
	if err := r.client.checkRecordID(id); err != nil {
		return err
	}
	if err := r.client.ledger.SetAddress(ctx); err != nil {
		return err
	}
	for {
		stored, err := r.client.ledger.Await(ctx, r.key.ID, time.Time{})
		if err != nil {
			return err
		}
		if stored.Unfinished() {
			return doubtError(stored, idempotency.StillInDoubt(stored, nil))
		}
		if err := r.checkSameKind(stored); err != nil {
			return err
		}
		err = r.client.assignRecord(ctx, stored, id, ledger.Replace{Write: r.adopted(stored, id), Seen: stored})
		if !lostRace(err) {
			return err
		}
	}
}

// adopted returns what replaces stored, the key's latest write.
func (r *wantedRecord) adopted(stored ledger.Write, id string) ledger.Write {
	adoption := ledger.Write{
		Key: r.key, State: ledger.Done, Sender: rand.Text(), Tool: r.create.Name, SentAt: time.Now().UTC(),
		ByPerson: true, Answer: answer.Substitute(r.create.Name, recordedAsDoneText, id),
	}
	var held ledger.Contents
	if hasWrite(stored) {
		// The key keeps its first write, so that a repeat of that call is still recognized.
		first := stored.FirstWrite()
		held = knownContents(stored)
		if formerID := createdID(first); formerID != id {
			first.Answer, first.ByPerson = adoption.Answer, true
			first.Sender = adoption.Sender // so that an old verdict on the create cannot bring back its record
			if formerID != "" {
				// The key had another record before. Its files, and any update that may still arrive, went to that
				// record and not to this one, which may also be in another home.
				held.Files, held.LateUntil, held.Home = nil, time.Time{}, ""
			}
		}
		adoption.First = &first
	} else {
		adoption.Fingerprint = r.want.Fingerprint()
	}

	held.Home = cmp.Or(r.statedHome(), held.Home)
	held.Files = slices.Concat(held.Files, r.filesNotIn(held.Files).sums())
	held.Fields, held.Unsure, held.Partial = nil, nil, true
	held.Fields = r.wantedHashes(held)
	adoption.Contents = held
	return adoption
}

package agent

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/casa/internal/content"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// This file keeps a model from adding the same record twice.
//
// Every call that adds a record gets an idempotency key. The key is a hash of the call, which is called its group,
// and a serial number (writekey.go). Identical calls get the same serial number until one of them is sent. So if they
// race, the ledger lets only one through.
//
// After that, a call that repeats a recent write is given that write's key, and so gets its outcome. A call that
// needs approval gets the next serial number instead, and its card warns the person that it is a repeat.

const (
	// repeatWindow is how long after a write an identical call counts as a repeat of it.
	repeatWindow = 10 * time.Minute
	// keepAnswer is how long the answer to a write is stored. It is longer than repeatWindow, because an identical
	// call on another replica may still be waiting for the rate limit. When that call's turn comes, it must find the
	// key used, or it would make the write again.
	keepAnswer = time.Hour
	// keepInDoubt is how long a write that got no answer is stored, and so blocks identical calls.
	keepInDoubt = 30 * 24 * time.Hour
)

// keyChoice is the key for a call that adds a record, and what the store knows of identical calls.
type keyChoice struct {
	id string
	// earlier is the write that the call repeats. It is NotSent if there is none.
	earlier ledger.Write
	// pendingWithOtherDate says that an identical request, which was given another date, is waiting for approval.
	pendingWithOtherDate bool
}

// chooseKey chooses the key for a call that may be sent until keepUntil.
// The date is the one that the toolset is going to fill in, or "".
func (ts *Toolset) chooseKey(
	ctx context.Context, call *checkedCall, files []File, date string, keepUntil time.Time,
) (keyChoice, error) {
	if err := ts.ledger.CheckAddress(ctx); err != nil {
		return keyChoice{}, err
	}
	group, err := groupOf(call, call.args, files)
	if err != nil {
		return keyChoice{}, err
	}
	relatedWrites, err := ts.relatedWrites(ctx, call, files)
	if err != nil {
		return keyChoice{}, err
	}

	var choice keyChoice
	key := keyParts{group: group, date: date}
	err = ts.ledger.Update(ctx, key.sharedEntry(), func(entry *casastore.Entry) (bool, error) {
		writes, err := ts.ledger.Writes(ctx, group, group+"/")
		if err != nil {
			return false, err
		}
		shared := decodeSharedKey(*entry)
		key.serial = max(shared.Serial, 1)
		// The stored serial number is advanced only past finished writes. An unfinished write may turn out not to
		// have happened, and its key is then used again.
		firstUnfinished := key.nextWithout(writes, ledger.Done, ledger.Refused)
		firstFree := firstUnfinished.nextWithout(writes, ledger.Done, ledger.Refused, ledger.Sending, ledger.InDoubt)
		choice.id = firstFree.id()

		choice.earlier = repeatedWrite(slices.Concat(writes, relatedWrites), choice.id)
		if choice.earlier.State != ledger.NotSent && !call.confirm {
			choice.id = choice.earlier.ID
			return false, nil
		}
		entry.Expires = later(shared.KeepUntil, keepUntil.UTC())
		entry.Value = encode(sharedKey{Serial: firstUnfinished.serial, KeepUntil: entry.Expires})
		return true, nil
	})
	return choice, err
}

// relatedWrites returns the writes that the call may repeat although they are in another group.
func (ts *Toolset) relatedWrites(ctx context.Context, call *checkedCall, files []File) ([]ledger.Write, error) {
	groups := []string{groupBeforeV040(call, files)}
	if args := ts.toggleTodaysDate(call); args != nil {
		group, err := groupOf(call, args, files)
		if err != nil {
			return nil, err
		}
		groups = append(groups, group)
	}
	var related []ledger.Write
	for _, group := range groups {
		writes, err := ts.ledger.Writes(ctx, group, group+"/")
		if err != nil {
			return nil, err
		}
		related = append(related, writes...)
	}
	return related, nil
}

// groupOf returns the group of keys for all calls that are the same write, as idempotency keys judge that.
func groupOf(call *checkedCall, args spec.Args, files []File) (string, error) {
	var hashed []content.File
	for _, file := range files {
		hashed = append(hashed, content.File{Name: path.Base(file.Name), SHA256: file.SHA256})
	}
	written, err := content.New(call.Tool, encode(args), hashed)
	if err != nil {
		return "", invalid(err)
	}
	return fmt.Sprintf("agent/%x", sha256.Sum256(encode([]any{call.Name, written.Fingerprint(), call.copy}))), nil
}

// groupBeforeV040 returns the group in which earlier releases stored the call's writes.
// A write in doubt may still be there.
func groupBeforeV040(call *checkedCall, files []File) string {
	return fmt.Sprintf("agent/%x", sha256.Sum256(encode([]any{call.Name, call.args, call.copy, files})))
}

// repeatedWrite returns the latest write that is unfinished or was done within the repeat window.
// It skips the write with ownID.
func repeatedWrite(writes []ledger.Write, ownID string) (latest ledger.Write) {
	for _, write := range writes {
		recentlyDone := write.State == ledger.Done && time.Since(write.ChangedAt) < repeatWindow
		isRepeated := write.ID != ownID && (recentlyDone || write.Unfinished())
		if isRepeated && !write.SentAt.Before(latest.SentAt) {
			latest = write
		}
	}
	return latest
}

// notice returns the warning for the card of a call that repeats another, or "".
func (c keyChoice) notice() string {
	switch {
	case c.earlier.Unfinished():
		return "This repeats an earlier call that may have been done. " +
			"Approving it could make a second record, which cannot be deleted."
	case c.earlier.State == ledger.Done:
		return "This repeats an earlier call that was done in the last 10 minutes. " +
			"Approving it makes a second record, which cannot be deleted."
	case c.pendingWithOtherDate:
		return "This repeats an earlier call that is waiting for approval, apart from its date. " +
			"Approving both makes a second record, which cannot be deleted."
	}
	return ""
}

// repeatNote returns the text that tells the model that nothing was sent, and that the outcome which follows is that
// of the earlier write. If that write has the same name as key, the same request was approved before. Otherwise an
// identical call made it.
func repeatNote(earlier ledger.Write, key ledger.Key, needsApproval bool, copyNumber int) string {
	if earlier.Name == key.Name {
		return "This request was approved before, and was not sent again. The outcome of that approval:"
	}
	how := fmt.Sprintf("call again with copy set to %d", max(copyNumber, 1)+1)
	if needsApproval {
		how = "call again, and a person will be asked"
	}
	return "This is a repeat of an identical earlier call, so it was not sent. " +
		"Only if the user wants a second, identical record, " + how + ". The outcome of the earlier call was:"
}

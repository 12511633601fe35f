package agent

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
)

// A call that adds a record is a keyed write, with a key made from its content
// and a serial number: agent/<hash>/<n>. Identical calls that see the same
// history pick the same number, so the ledger lets only one of them through.
// A call that is to be held back takes the key of the write that it repeats.

const (
	repeatWindow = 10 * time.Minute
	// keepAnswer is beyond the window, for a repeat that waits in another replica's queue.
	keepAnswer  = time.Hour
	keepInDoubt = 30 * 24 * time.Hour
)

// history is what has become of the calls that are identical to one.
type history struct {
	next    string       // the key that no write has yet
	earlier ledger.Write // the write that the call repeats; NotSent if there is none
}

func (ts *Toolset) history(ctx context.Context, c *checked, files []File) (h history, err error) {
	sum := sha256.Sum256(encode([]any{c.Name, c.args, c.copy, files}))
	group := "agent/" + hex.EncodeToString(sum[:])
	writes, err := ts.ledger.Writes(ctx, group)
	if err != nil {
		return h, err
	}
	last := 0
	for _, w := range writes {
		n, _ := serialOf(w.ID)
		last = max(last, n)
		recent := w.State == ledger.Done && time.Since(w.ChangedAt) < repeatWindow
		if (recent || w.Unfinished()) && w.SentAt.Compare(h.earlier.SentAt) >= 0 {
			h.earlier = w
		}
	}
	h.next = fmt.Sprintf("%s/%d", group, last+1)
	return h, nil
}

// serialOf returns a key's number, and the date that may follow it, with its "@".
func serialOf(key string) (n int, date string) {
	serial, _, _ := strings.Cut(path.Base(key), "@")
	n, _ = strconv.Atoi(serial)
	return n, strings.TrimPrefix(path.Base(key), serial)
}

func nextWriteKey(key string) string {
	n, date := serialOf(key)
	return fmt.Sprintf("%s/%d%s", path.Dir(key), n+1, date)
}

// heldBack returns the key for a call that no person is asked about.
func (h history) heldBack() string {
	if h.earlier.State != ledger.NotSent {
		return h.earlier.ID
	}
	return h.next
}

// writeKey names a write after its sender, which so can tell its own write from one that it repeats.
func writeKey(id, sender string) ledger.Key {
	key := ledger.Key{ID: id, Name: "agent/" + sender, Keep: keepAnswer, KeepInDoubt: keepInDoubt}
	if group := path.Dir(id); group != requestWrites {
		key.Group = group
	}
	return key
}

func (ts *Toolset) sendUnasked(ctx context.Context, c *checked) Output {
	if !c.Adds() {
		return ts.send(ctx, c)
	}
	files, err := c.describeFiles()
	if err != nil {
		return unsent(err)
	}
	h, err := ts.history(ctx, c, files)
	if err != nil {
		return unsent(err)
	}
	return ts.sendOnce(ctx, c, writeKey(h.heldBack(), uuid.NewString()))
}

// sendOnce sends the call unless its key has a write, and then says that it was a repeat.
func (ts *Toolset) sendOnce(ctx context.Context, c *checked, key ledger.Key) Output {
	out := ts.send(ctx, c, casa.WithLedgerKey(key))
	replayed := out.Result != nil && out.Result.Replayed
	if !replayed && out.Status != StatusUnknown && out.Status != StatusRefused {
		return out
	}
	ctx, cancel := detached(ctx)
	defer cancel()
	w, _ := ts.ledger.Peek(ctx, key.ID) // without it, only a note is missing
	switch anothers, blocked := w.State != ledger.NotSent && w.Name != key.Name, replayed && blocks(out.Result.Raw); {
	case blocked && anothers:
		return unsent(errBlockedByTwin)
	case blocked:
		return unsent(ErrWithdrawn)
	case anothers:
		return out.asRepeat(c.repeatNote())
	case replayed:
		return out.asRepeat(clickNote)
	}
	return out
}

const clickNote = "This request was approved before, and was not sent again. The outcome of that approval:"

func (c *checked) repeatNote() string {
	how := fmt.Sprintf("call again with copy set to %d", max(c.copy, 1)+1)
	if c.confirm {
		how = "call again, and a person will be asked"
	}
	return "This is a repeat of an identical earlier call, so it was not sent. Only if the user wants a second, identical record, " +
		how + ". The outcome of the earlier call was:"
}

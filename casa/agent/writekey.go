package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
)

// requestWrites is the prefix of the key of a write that no other request can share, such as an update.
const requestWrites = "agent/write"

// keyParts is the parsed ID of the key for a call that adds a record. The ID is <group>/<serial>, followed by @<date>
// if the toolset has filled in the call's date.
type keyParts struct {
	group  string // agent/<hash>; identical calls have the same one
	serial int
	date   string
}

func splitKey(id string) keyParts {
	serialText, date, _ := strings.Cut(path.Base(id), "@")
	serial, _ := strconv.Atoi(serialText)
	return keyParts{group: path.Dir(id), serial: serial, date: date}
}

func (p keyParts) id() string {
	id := fmt.Sprintf("%s/%d", p.group, p.serial)
	if p.date != "" {
		id += "@" + p.date
	}
	return id
}

// nextWithout returns the first key, from p on, that has no write in one of those states.
func (p keyParts) nextWithout(writes []ledger.Write, states ...ledger.State) keyParts {
	isTaken := func(write ledger.Write) bool { return write.ID == p.id() && slices.Contains(states, write.State) }
	for slices.ContainsFunc(writes, isTaken) {
		p.serial++
	}
	return p
}

// sharedEntry returns the store's key for the group's [sharedKey].
func (p keyParts) sharedEntry() string { return p.group + "/shared@" + p.date }

// sharedKey is the entry in the store through which identical calls agree on the key that they use. It is a stored
// format.
type sharedKey struct {
	// Serial is the lowest serial number that a new call may use. Without it, the number of an earlier write would be
	// used again once that write had expired from the store.
	Serial int `json:"serial"`
	// KeepUntil is the latest time at which one of them can be sent. Their write is kept until then.
	KeepUntil time.Time `json:"keepUntil"`
}

func decodeSharedKey(entry casastore.Entry) (shared sharedKey) {
	_ = json.Unmarshal(entry.Value, &shared) // it stays zero if there is no entry
	return shared
}

// writeKey returns the key with that id. The key is named after senderID, the ID of the request or call
// that is about to use it, so that a repeat can tell whether the write that it finds is its own.
//
// The write is kept until keepUntil, or for ever if that is zero, and for as long as an identical request can be sent.
func (ts *Toolset) writeKey(ctx context.Context, id, senderID string, keepUntil time.Time) (ledger.Key, error) {
	key := ledger.Key{ID: id, Name: "agent/" + senderID}
	if parts := splitKey(id); parts.group != requestWrites {
		entry, err := ts.ledger.Get(ctx, parts.sharedEntry())
		if err != nil {
			return key, err
		}
		key.Group = parts.group
		keepUntil = later(keepUntil, decodeSharedKey(entry).KeepUntil)
	}
	if !keepUntil.IsZero() {
		key.Keep = max(time.Until(keepUntil), keepAnswer) + clockMargin
		key.KeepInDoubt = max(key.Keep, keepInDoubt)
	}
	return key, nil
}

// clockMargin allows for replicas whose clocks differ.
const clockMargin = time.Minute

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// decision is how far a stored request has come. It only records what people
// decided: that its write goes out once is the ledger's work.
type decision string

const (
	undecided decision = "undecided"
	approved  decision = "approved" // and a call is sending it
	stalled   decision = "stalled"  // approved, and the last call that tried wrote nothing
	finished  decision = "finished" // its outcome is in the ledger
	declined  decision = "declined"
	withdrawn decision = "withdrawn"
	expired   decision = "expired"
)

// abandonedAfter is when an approval that has sent nothing is taken for one whose process died.
const abandonedAfter = maxStartWait

var closedBecause = map[decision]error{declined: ErrDeclined, withdrawn: ErrWithdrawn, expired: ErrExpired}

var errNoRequest = fmt.Errorf("%w, or is not this account's; if it was approved in time, it ran then", ErrExpired)

// storedRequest is a stored format, whose version is that of its Request.
type storedRequest struct {
	Request   Request   `json:"request"`
	State     decision  `json:"state"`
	ChangedAt time.Time `json:"changedAt"`
	// HeldFiles are the indexes of the files whose bytes have entries of their own.
	HeldFiles []int `json:"heldFiles,omitzero"`
	// WriteKey replaces the request's own, if that was blocked for an identical request.
	WriteKey string `json:"writeKey,omitzero"`

	entry casastore.Entry
}

func (s *storedRequest) beingSent() bool {
	return s.State == approved && time.Since(s.ChangedAt) < abandonedAfter
}

func (s *storedRequest) ledgerKey() ledger.Key {
	req := s.Request
	req.WriteKey = cmp.Or(s.WriteKey, req.WriteKey)
	return req.ledgerKey()
}

func newStored(req Request) *storedRequest {
	return &storedRequest{Request: req, entry: casastore.Entry{Key: requestEntry(req.ID)}}
}

func requestEntry(id string) string { return "agent/request/" + id }

// load takes the given request, if there is one, for an undecided one that the store has yet to see.
func (ts *Toolset) load(ctx context.Context, id string, given *Request) (stored storedRequest, err error) {
	if ctx.Err() != nil {
		return stored, transport.ContextError(ctx)
	}
	if uuid.Validate(id) != nil {
		return stored, invalid(fmt.Errorf("%.60q is not the ID of a request", id))
	}
	if stored.entry, err = ts.ledger.Get(ctx, requestEntry(id)); err != nil {
		return stored, err
	}
	if stored.entry.Value == nil {
		if given == nil || given.expired() {
			return stored, errNoRequest
		}
		stored.Request, stored.State = *given, undecided
		return stored, nil
	}
	if err := json.Unmarshal(stored.entry.Value, &stored); err != nil {
		return stored, fmt.Errorf("%w: the request is damaged: %w", casa.ErrStore, err)
	}
	return stored, nil
}

// save moves the request to a state unless it has changed since it was loaded, and reports whether it did.
func (ts *Toolset) save(ctx context.Context, stored *storedRequest, state decision) (bool, error) {
	stored.State, stored.ChangedAt = state, time.Now().UTC()
	stored.entry.Value, stored.entry.Expires = encode(stored), stored.Request.keepUntil()
	return ts.ledger.Put(ctx, &stored.entry)
}

func (ts *Toolset) changed(ctx context.Context, stored *storedRequest) bool {
	now, err := ts.ledger.Get(ctx, stored.entry.Key)
	return err == nil && now.Version != stored.entry.Version
}

// saveAfterSending returns the state that the request is left in. It hides a
// failure of the store, because the ledger has the write's outcome all the same.
func (ts *Toolset) saveAfterSending(ctx context.Context, stored *storedRequest, state decision) decision {
	ctx, cancel := detached(ctx)
	defer cancel()
	for {
		saved, err := ts.save(ctx, stored, state)
		if saved && state == finished {
			ts.dropFiles(ctx, stored)
		}
		if saved || err != nil {
			return state
		}
		now, err := ts.load(ctx, stored.Request.ID, nil)
		if err != nil {
			return state
		}
		if now.State == finished || closedBecause[now.State] != nil {
			return now.State
		}
		*stored = now
	}
}

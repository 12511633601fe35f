package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casastore"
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

var closedBecause = map[decision]error{declined: ErrDeclined, withdrawn: ErrWithdrawn, expired: ErrExpired}

// detached is for the bookkeeping that must not end with the caller's context.
func detached(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
}

var errNoRequest = fmt.Errorf("%w, or is not this account's; if it was approved in time, it ran then", ErrExpired)

// storedRequest is a stored format, whose version is that of its Request.
type storedRequest struct {
	Request   Request   `json:"request"`
	State     decision  `json:"state"`
	ChangedAt time.Time `json:"changedAt"`
	// HeldFiles are the indexes of the files whose bytes have entries of their own.
	HeldFiles []int `json:"heldFiles,omitzero"`

	entry casastore.Entry
}

func requestEntry(id string) string { return "agent/request/" + id }
func fileEntry(id string, index int) string {
	return fmt.Sprintf("agent/request/%s/file/%d", id, index)
}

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

// storePending keeps the bytes of this turn's attachments, which no later
// toolset has. A folder's files are read again when the request is approved.
func (ts *Toolset) storePending(ctx context.Context, req Request, c *checked) error {
	stored := storedRequest{Request: req, entry: casastore.Entry{Key: requestEntry(req.ID)}}
	for i, file := range c.files {
		if !slices.Contains(ts.files.givenNames, c.names[i]) {
			continue
		}
		content, err := contentOf(file)
		if err != nil {
			return err
		}
		if _, err := ts.ledger.Put(ctx, &casastore.Entry{Key: fileEntry(req.ID, i), Value: content, Expires: req.ExpiresAt}); err != nil {
			return err
		}
		stored.HeldFiles = append(stored.HeldFiles, i)
	}
	_, err := ts.save(ctx, &stored, undecided)
	return err
}

func (ts *Toolset) loadFiles(ctx context.Context, stored *storedRequest) (files []casa.Attachment, err error) {
	files = make([]casa.Attachment, len(stored.Request.Files))
	for i, shown := range stored.Request.Files {
		if slices.Contains(stored.HeldFiles, i) {
			files[i], err = ts.loadFile(ctx, fileEntry(stored.Request.ID, i), shown)
		} else {
			files[i], err = ts.reopen(shown)
		}
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (ts *Toolset) loadFile(ctx context.Context, key string, shown File) (casa.Attachment, error) {
	entry, err := ts.ledger.Get(ctx, key)
	if err != nil {
		return casa.Attachment{}, err
	}
	if entry.Value == nil {
		return casa.Attachment{}, ErrExpired
	}
	return attachContent(shown.Name, shown.MIMEType, entry.Value)
}

// dropFiles ignores a failure, since the entries expire with the request.
func (ts *Toolset) dropFiles(ctx context.Context, stored *storedRequest) {
	for _, i := range stored.HeldFiles {
		if entry, err := ts.ledger.Get(ctx, fileEntry(stored.Request.ID, i)); err == nil && entry.Version != "" {
			_, _ = ts.ledger.Delete(ctx, entry)
		}
	}
}

package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
)

// decision says whether a request was approved. Whether it was then sent is recorded in the ledger.
type decision string

const (
	undecided decision = "undecided"
	approved  decision = "approved"
	declined  decision = "declined"
	withdrawn decision = "withdrawn"
	expired   decision = "expired" // it was not sent before its expiry
)

// storedRequest is a request and the decision on it. It is a stored format.
// If a request is closed without having been stored, only its ID and expiry are kept.
type storedRequest struct {
	Request       Request         `json:"request"`
	Decision      decision        `json:"state"`
	Reason        string          `json:"reason,omitzero"` // for a denial
	FirstApproval pipeline.Moment `json:"firstYes,omitzero"`
	// HeldFiles are the indexes of the files whose contents are in the store.
	HeldFiles []int `json:"heldFiles,omitzero"`
	// WriteKey replaces the request's own. Only v0.2.0 set it.
	WriteKey string `json:"writeKey,omitzero"`

	entry  casastore.Entry // as it was last read or saved
	hasRun bool            // v0.2.0 stored that its write had finished
}

// requestEntry returns the store's key for a request. It accepts any
// spelling of a UUID, because a host's database may reformat the ID.
func requestEntry(id string) string {
	parsed, _ := uuid.Parse(id) // load rejects an ID that is not a UUID
	return "agent/request/" + parsed.String()
}

// newStored returns req as an undecided request that has not been saved yet.
func newStored(req Request) *storedRequest {
	entry := casastore.Entry{Key: requestEntry(req.ID), Expires: req.keepUntil(time.Now())}
	return &storedRequest{Request: req, Decision: undecided, entry: entry}
}

func (s *storedRequest) inStore() bool { return s.entry.Version != "" }

// isClosed reports whether the request was denied, withdrawn or has expired, so that it can never be sent.
func (s *storedRequest) isClosed() bool { return closedBecause[s.Decision] != nil }

// load returns the stored request with req's ID, or req as an undecided one if the store has none.
func (ts *Toolset) load(ctx context.Context, req Request) (*storedRequest, error) {
	if uuid.Validate(req.ID) != nil {
		return newStored(req), invalid(fmt.Errorf("%.60q is not the ID of a request", req.ID))
	}
	entry, err := ts.ledger.Get(ctx, requestEntry(req.ID))
	if entry.Value == nil {
		return newStored(req), err
	}
	stored, err := decodeStoredRequest(entry)
	if err != nil {
		return newStored(req), fmt.Errorf("%w: the request is damaged: %w", casa.ErrStore, err)
	}
	return stored, nil
}

// decodeStoredRequest reads a request that any release has stored.
func decodeStoredRequest(entry casastore.Entry) (*storedRequest, error) {
	var decoded struct {
		storedRequest
		ChangedAt time.Time `json:"changedAt"` // only v0.2.0 wrote it
	}
	if err := json.Unmarshal(entry.Value, &decoded); err != nil {
		return nil, err
	}
	stored := &decoded.storedRequest
	stored.entry = entry

	// v0.2.0 had two more states for an approved request, and no time of the first approval.
	stored.hasRun = stored.Decision == "finished"
	if stored.hasRun || stored.Decision == "stalled" {
		stored.Decision = approved
	}
	if stored.Decision == approved && stored.FirstApproval.Time.IsZero() {
		stored.FirstApproval.Time = decoded.ChangedAt
	}
	return stored, nil
}

// save stores the request unless it has changed since it was loaded, and reports whether it did.
func (ts *Toolset) save(ctx context.Context, stored *storedRequest) (bool, error) {
	stored.entry.Value = encode(stored)
	return ts.ledger.Put(ctx, &stored.entry)
}

// storePending stores a request for a later approval, with the files that the approving toolset will need.
func (ts *Toolset) storePending(ctx context.Context, req Request, call *checkedCall) error {
	heldFiles, err := ts.storeFiles(ctx, req, call)
	if err != nil {
		return err
	}
	stored := newStored(req)
	stored.HeldFiles = heldFiles
	_, err = ts.save(ctx, stored)
	return err
}

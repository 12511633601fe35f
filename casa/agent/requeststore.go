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
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
)

// decision is what people have made of a request. What became of its write is the ledger's to say.
type decision string

const (
	undecided decision = "undecided"
	approved  decision = "approved"
	declined  decision = "declined"
	withdrawn decision = "withdrawn"
	expired   decision = "expired" // withdrawn by the clock
)

// storedRequest is a stored format. One that was closed before the store had seen it has only the request's ID and expiry.
type storedRequest struct {
	Request       Request         `json:"request"`
	Decision      decision        `json:"state"`
	Reason        string          `json:"reason,omitzero"` // for a denial
	FirstApproval pipeline.Moment `json:"firstYes,omitzero"`
	// HeldFiles are the indexes of the files whose bytes have entries of their own.
	HeldFiles []int `json:"heldFiles,omitzero"`
	// WriteKey replaces the request's own. Only v0.2.0 set it.
	WriteKey string `json:"writeKey,omitzero"`

	entry  casastore.Entry
	hasRun bool // v0.2.0 saw its write end
}

// requestEntry takes any spelling of a UUID, since a host's database may give back its own.
func requestEntry(id string) string {
	parsed, _ := uuid.Parse(id) // load refuses what is none
	return "agent/request/" + parsed.String()
}

func fileEntry(id string, index int) string {
	return fmt.Sprintf("%s/file/%d", requestEntry(id), index)
}

func newStored(req Request) *storedRequest {
	return &storedRequest{Request: req, Decision: undecided, entry: casastore.Entry{Key: requestEntry(req.ID), Expires: req.keepUntil()}}
}

func (s *storedRequest) inStore() bool { return s.entry.Version != "" }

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
	var stored struct {
		storedRequest
		ChangedAt time.Time `json:"changedAt"`
	}
	if err := json.Unmarshal(entry.Value, &stored); err != nil {
		return newStored(req), fmt.Errorf("%w: the request is damaged: %w", casa.ErrStore, err)
	}
	// v0.2.0 also stored how far an approval had come, and when.
	s := &stored.storedRequest
	s.entry = entry
	s.hasRun = s.Decision == "finished"
	if s.hasRun || s.Decision == "stalled" {
		s.Decision = approved
	}
	if s.Decision == approved && s.FirstApproval.Time.IsZero() {
		s.FirstApproval.Time = stored.ChangedAt
	}
	return s, nil
}

// save stores the request unless it has changed since it was loaded, and reports whether it did.
func (ts *Toolset) save(ctx context.Context, s *storedRequest) (bool, error) {
	s.entry.Value = encode(s)
	return ts.ledger.Put(ctx, &s.entry)
}

// storePending keeps the bytes of this turn's attachments, which no later
// toolset has. A folder's files are read again when the request is approved.
func (ts *Toolset) storePending(ctx context.Context, req Request, c *checked) error {
	s := newStored(req)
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
		s.HeldFiles = append(s.HeldFiles, i)
	}
	_, err := ts.save(ctx, s)
	return err
}

func (ts *Toolset) loadFiles(ctx context.Context, s *storedRequest) (files []casa.Attachment, err error) {
	files = make([]casa.Attachment, len(s.Request.Files))
	for i, shown := range s.Request.Files {
		if slices.Contains(s.HeldFiles, i) {
			files[i], err = ts.loadFile(ctx, fileEntry(s.Request.ID, i), shown)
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
func (ts *Toolset) dropFiles(ctx context.Context, s *storedRequest) {
	if s.HeldFiles == nil {
		return
	}
	ts.ledger.Tasks.Start(func() {
		ctx, cancel := ledger.Detached(ctx)
		defer cancel()
		for _, i := range s.HeldFiles {
			_ = ts.ledger.Remove(ctx, fileEntry(s.Request.ID, i))
		}
	}).Wait(ctx)
}

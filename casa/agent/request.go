package agent

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/toolcall"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// requestVersion is the format of a stored [Request]. Every later release must
// read it, and version 1, which has no account, expiry, write key, title or fields.
const requestVersion = 2

// Request is a checked call that has not been sent: exactly what a person is
// asked about. It can be stored as JSON and run later, by another process. It
// holds household data, but neither the key nor the files' content.
type Request struct {
	Version int             `json:"version"`
	ID      string          `json:"id"`
	Tool    string          `json:"tool"`
	Home    string          `json:"home,omitzero"` // empty if the call names none
	Args    json.RawMessage `json:"args"`
	Files   []File          `json:"files,omitzero"`
	Confirm bool            `json:"confirm"` // it needs a person's approval

	// Summary is the card for a person, to be shown as plain text. What a model
	// or Casa wrote is quoted and escaped, so it cannot pass for anything else.
	// An id is shown by its line in Casa's list, if that comes within 10 seconds.
	Summary string `json:"summary"`
	// Title, Fields and Notice are the parts of Summary, for a card of your own design.
	Title  string  `json:"title,omitzero"`
	Fields []Field `json:"fields,omitzero"`
	Notice string  `json:"notice,omitzero"` // says that it repeats an earlier call, or is empty

	ExpiresAt time.Time `json:"expiresAt,omitzero"`

	// Account, WriteKey and Digest are for the toolset. They tie the request to
	// one account and one write, and show that it was not altered. They are no signature.
	Account  string `json:"account,omitzero"`
	WriteKey string `json:"writeKey,omitzero"`
	Digest   string `json:"digest"`
}

// newRequest turns a checked call into a request. If the call leaves out a date that defaults
// to today, and the user's time zone is known, the request gets that date now, so that its card can show it.
func (ts *Toolset) newRequest(ctx context.Context, call *checked) (Request, error) {
	if ctx.Err() != nil && !rulesFor(call.Tool).urgent {
		return Request{}, transport.ContextError(ctx)
	}
	files, err := call.describeFiles()
	if err != nil {
		return Request{}, err
	}
	id := uuid.NewString()
	req := Request{
		Version:   requestVersion,
		ID:        id,
		Tool:      call.Name,
		Files:     files,
		Confirm:   call.confirm,
		ExpiresAt: time.Now().Add(ts.expiryFor(call.Tool)).UTC(),
		Account:   ts.ledger.Marks(id)[0],
		WriteKey:  requestWrites + "/" + id,
	}
	req.Home, _ = call.args["home"].(string)

	if call.Adds() {
		dateParam, today := call.unsetDateParam(), ""
		if dateParam != "" && ts.zone != nil {
			today = time.Now().In(ts.zone).Format(time.DateOnly)
		}
		// The key is chosen before the date is filled in, so that calls in different time zones count as identical.
		choice, err := ts.chooseKey(ctx, call, files, today, req.keepUntil())
		if err != nil {
			return Request{}, err
		}
		req.WriteKey, req.Notice = choice.id, choice.notice()
		if today != "" {
			call.args[dateParam] = today
		}
	}
	req.Args = encode(call.args)
	ts.drawCard(ctx, &req, call)
	req.Digest = req.digest(call.args)
	return req, nil
}

// unsetDateParam returns the name of a parameter that defaults to today and that the call leaves out, or "".
func (c *checked) unsetDateParam() string {
	for _, param := range c.Params {
		if param.DefaultsToToday && c.args[param.Name] == nil {
			return param.Name
		}
	}
	return ""
}

// digest is part of the stored format. It covers the decoded arguments, because databases respell JSON.
func (r Request) digest(args spec.Args) string {
	parts := []any{r.Version, r.ID, r.Tool, r.Home, args, r.Summary, r.Confirm}
	for _, f := range r.Files {
		parts = append(parts, f.Name, f.MIMEType, f.Size, f.SHA256)
	}
	if r.Version > 1 {
		parts = append(parts, r.Account, r.WriteKey, r.ExpiresAt.Unix(), r.Title, r.Notice)
		for _, f := range r.Fields {
			parts = append(parts, f.Name, f.Label, f.Value)
		}
	}
	sum := sha256.Sum256(encode(parts))
	return hex.EncodeToString(sum[:])
}

// keepUntil is when the store may forget the request. That is after it can last be run, and late
// enough for a second decision to get the outcome. It is zero, for never, if the request has no expiry.
func (r Request) keepUntil() time.Time {
	if r.ExpiresAt.IsZero() {
		return time.Time{}
	}
	return time.Now().Add(max(time.Until(r.ExpiresAt), DefaultExpiry) + keepAnswer)
}

// mayHaveLeftStore reports whether the request is so old that the store may have dropped it.
func (r Request) mayHaveLeftStore() bool {
	return !r.ExpiresAt.IsZero() && time.Since(r.ExpiresAt) > keepAnswer-clockMargin
}

// restore turns a request back into a call without its files, if that call would still be what was shown.
func (ts *Toolset) restore(req Request) (*checked, error) {
	if req.Version < 1 || req.Version > requestVersion {
		return nil, fmt.Errorf("the request has version %d, and this release reads versions 1 to %d", req.Version, requestVersion)
	}
	o, ok := ts.allowed[req.Tool]
	if !ok {
		return nil, toolcall.NotOffered(req.Tool)
	}
	c := &checked{offer: o}
	switch {
	case json.Unmarshal(req.Args, &c.args) != nil || req.digest(c.args) != req.Digest:
		return nil, errors.New("the request was altered after it was prepared")
	case req.Version > 1 && !slices.Contains(ts.ledger.Marks(req.ID), req.Account):
		return nil, ErrOtherAccount
	case o.confirm && !req.Confirm:
		return nil, errors.New("the tool needs approval here, and the request was prepared without")
	case o.TakesHome() && req.Home == "" && ts.client.Home() != "":
		return nil, errors.New("the request names no home, and this client would add one")
	case len(req.Files) > 0 && !ts.hasScope(casa.ScopeFilesWrite):
		return nil, errors.New("the request has files, and this toolset lacks the scope for them")
	}
	c.confirm = req.Confirm
	return c, nil
}

func (r Request) clone() Request {
	r.Args, r.Files, r.Fields = slices.Clone(r.Args), slices.Clone(r.Files), slices.Clone(r.Fields)
	return r
}

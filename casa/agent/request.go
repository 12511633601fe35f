package agent

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// requestVersion is the version of the format of a stored [Request]. Every release must read all
// earlier versions. Version 1 has no account, expiry, write key, title or fields.
const requestVersion = 2

// Request is a checked call that has not been sent: exactly what a person is
// asked about. It can be stored as JSON and run later, by another process. It
// holds household data, but neither the API key nor the files' content.
type Request struct {
	Version int             `json:"version"`
	ID      string          `json:"id"`
	Tool    string          `json:"tool"`
	Home    string          `json:"home,omitzero"` // empty if the call names none
	Args    json.RawMessage `json:"args"`
	Files   []File          `json:"files,omitzero"`
	Confirm bool            `json:"confirm"` // it needs a person's approval

	// Summary is the card: the description of the call for the person who approves it. Show it as plain
	// text. Whatever a model or Casa wrote is quoted and escaped, so that it cannot pose as a part of the card.
	// A record's id is replaced by the record's line in Casa's list, if Casa lists it within 10 seconds.
	Summary string `json:"summary"`
	// Title, Fields and Notice are the parts of Summary, for a card of your own design.
	Title  string  `json:"title,omitzero"`
	Fields []Field `json:"fields,omitzero"`
	Notice string  `json:"notice,omitzero"` // a warning if the call repeats an earlier one

	ExpiresAt time.Time `json:"expiresAt,omitzero"`

	// Account, WriteKey and Digest are for the toolset. They tie the request to
	// one account and one write, and detect accidental changes. They are not a
	// signature, so keep a request where only your program can change it.
	Account  string `json:"account,omitzero"`
	WriteKey string `json:"writeKey,omitzero"`
	Digest   string `json:"digest"`
}

// newRequest turns a checked call into a request. If the call leaves out a date that defaults
// to today, and the user's time zone is known, the request gets that date now, so that its card can show it.
func (ts *Toolset) newRequest(ctx context.Context, call *checkedCall) (Request, error) {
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
		Account:   ts.ledger.AccountHashes(id)[0],
		WriteKey:  requestWrites + "/" + id,
	}
	req.Home, _ = call.args["home"].(string)

	if call.Adds() {
		dateParam, today := call.unsetDateParam(), ""
		if dateParam != "" {
			today = ts.today()
		}
		// The key is chosen before the date is filled in, so that calls in different time zones count as identical.
		choice, err := ts.chooseKey(ctx, call, files, today, req.keepUntil(time.Now()))
		if err != nil {
			return Request{}, err
		}
		if dateParam != "" && call.confirm {
			choice.pendingWithOtherDate, err = ts.recordLastRequest(ctx, splitKey(choice.id).group, today, req)
			if err != nil {
				return Request{}, err
			}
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

// digest returns the request's checksum, which is part of the stored format.
// It covers the decoded arguments, because a database may reformat their JSON.
func (r Request) digest(args spec.Args) string {
	parts := []any{r.Version, r.ID, r.Tool, r.Home, args, r.Summary, r.Confirm}
	for _, file := range r.Files {
		parts = append(parts, file.Name, file.MIMEType, file.Size, file.SHA256)
	}
	if r.Version > 1 {
		parts = append(parts, r.Account, r.WriteKey, r.ExpiresAt.Unix(), r.Title, r.Notice)
		for _, field := range r.Fields {
			parts = append(parts, field.Name, field.Label, field.Value)
		}
	}
	sum := sha256.Sum256(encode(parts))
	return hex.EncodeToString(sum[:])
}

// keepUntil returns when the store may drop the request, if it was made or approved at lastUse. That is after it can
// last be sent, and late enough for a second decision to get its outcome. The request and its write must be given
// the same lastUse, or the request could outlive the write. A request that never expires gets the zero time.
func (r Request) keepUntil(lastUse time.Time) time.Time {
	if r.ExpiresAt.IsZero() {
		return time.Time{}
	}
	return later(r.ExpiresAt, lastUse.Add(DefaultExpiry)).Add(keepAnswer)
}

// mayHaveLeftStore reports whether the request is so old that the store may have dropped it.
func (r Request) mayHaveLeftStore() bool {
	return !r.ExpiresAt.IsZero() && time.Since(r.ExpiresAt) > keepAnswer-clockMargin
}

func (r Request) clone() Request {
	r.Args = slices.Clone(r.Args)
	r.Files = slices.Clone(r.Files)
	r.Fields = slices.Clone(r.Fields)
	return r
}

package agent

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/google/uuid"

	"github.com/casa-sdk/casa-go/internal/spec"
)

// requestVersion is the format of a stored [Request]. Every later release must read it.
const requestVersion = 1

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
	// Summary is all of the above for a person, to be shown as plain text. What
	// the model wrote is quoted and escaped, so it cannot pass for anything else.
	Summary string `json:"summary"`
	Confirm bool   `json:"confirm"` // it needs a person's yes
	// Digest lets [Toolset.Run] see that nothing was altered. It is no signature.
	Digest string `json:"digest"`
}

// File is an attachment of a [Request].
type File struct {
	Name     string `json:"name"` // as offered to the model
	MIMEType string `json:"mimeType"`
	Size     int64  `json:"size"`
	SHA256   string `json:"sha256"`
}

func (c *checked) request() (Request, error) {
	files, err := describe(c.names, c.files)
	if err != nil {
		return Request{}, err
	}
	home, _ := c.args["home"].(string)
	req := Request{
		Version: requestVersion, ID: uuid.NewString(), Tool: c.Name, Home: home,
		Args: encode(c.args), Files: files, Summary: c.summary(files), Confirm: c.confirm,
	}
	req.Digest = req.digest(c.args)
	return req, nil
}

// digest is part of the stored format. It covers the decoded arguments, because databases respell JSON.
func (r Request) digest(args spec.Args) string {
	parts := []any{r.Version, r.ID, r.Tool, r.Home, args, r.Summary, r.Confirm}
	for _, f := range r.Files {
		parts = append(parts, f.Name, f.MIMEType, f.Size, f.SHA256)
	}
	sum := sha256.Sum256(encode(parts))
	return hex.EncodeToString(sum[:])
}

// restore turns a request back into a call, if that call would still be what was shown.
func (ts *Toolset) restore(req Request) (*checked, error) {
	if req.Version != requestVersion {
		return nil, fmt.Errorf("the request has version %d, and this release reads version %d", req.Version, requestVersion)
	}
	o, ok := ts.offered[req.Tool]
	if !ok {
		return nil, notOffered(req.Tool)
	}
	c := &checked{offer: o}
	switch {
	case json.Unmarshal(req.Args, &c.args) != nil || req.digest(c.args) != req.Digest:
		return nil, errors.New("the request was altered after it was prepared")
	case o.confirm && !req.Confirm:
		return nil, errors.New("the tool needs approval here, and the request was prepared without")
	case o.TakesHome() && req.Home == "" && ts.client.Home() != "":
		return nil, errors.New("the request names no home, and this client would add one")
	case len(req.Files) > 0 && !o.takesFiles:
		return nil, errors.New("the request has files, and this toolset offers none")
	}
	for _, f := range req.Files {
		c.names = append(c.names, f.Name)
	}
	var err error
	if c.files, err = ts.files.open(c.names); err != nil {
		return nil, err
	}
	now, err := describe(c.names, c.files)
	if err != nil {
		return nil, err
	}
	for i, shown := range req.Files {
		if now[i].SHA256 != shown.SHA256 {
			return nil, fmt.Errorf("the file %q has changed since it was shown", shown.Name)
		}
		c.files[i].MIMEType = shown.MIMEType
	}
	c.confirm = req.Confirm
	return c, nil
}

func (r Request) clone() Request {
	r.Args, r.Files = slices.Clone(r.Args), slices.Clone(r.Files)
	return r
}

func (c *checked) summary(files []File) string {
	var b strings.Builder
	b.WriteString(strings.ToUpper(c.Name[:1]) + strings.ReplaceAll(c.Name[1:], "_", " "))
	if c.Physical {
		b.WriteString(" (real water)")
	}
	for _, p := range c.Params {
		switch v := c.args[p.Name].(type) {
		case string:
			fmt.Fprintf(&b, "\n  %s: %s", p.Name, quote(v))
		case float64:
			fmt.Fprintf(&b, "\n  %s: %s", p.Name, strconv.FormatFloat(v, 'f', -1, 64))
			if strings.Contains(strings.ToLower(p.Description), "dollars") {
				b.WriteString(" dollars")
			}
		case bool:
			fmt.Fprintf(&b, "\n  %s: %t", p.Name, v)
		}
	}
	for _, f := range files {
		fmt.Fprintf(&b, "\n  file: %s, %s, %d bytes", quote(f.Name), f.MIMEType, f.Size)
	}
	return b.String()
}

// quote escapes line breaks, control and direction characters, and the blanks that could fake a new line.
func quote(text string) string {
	const brailleBlank = '\u2800'
	var b strings.Builder
	for _, r := range strings.ReplaceAll(strconv.Quote(text), "  ", ` \x20`) {
		if r == brailleBlank || unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

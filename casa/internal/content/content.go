// Package content decides whether two calls are the same write, for idempotency
// keys and for the toolset's guard against a model's repeats. It also makes the
// hashes that the store keeps in place of a call's arguments and files.
//
// The hashes are part of the stored format. They leave out MIME types, which a later release may detect better.
package content

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// File identifies an attachment.
type File struct {
	Name   string
	SHA256 string
}

// Content is a call's arguments and files.
type Content struct {
	Tool   *spec.Tool
	Values spec.Args
	Home   string // empty if the call names none
	Files  []File

	// spelled is Values with each number as it was written, because a float64 can make two long numbers equal.
	spelled map[string]any
}

// New returns the content of a call whose args are a JSON object.
func New(tool *spec.Tool, args json.RawMessage, files []File) (*Content, error) {
	c := &Content{Tool: tool, Files: files}
	if err := json.Unmarshal(args, &c.Values); err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(args))
	decoder.UseNumber()
	if err := decoder.Decode(&c.spelled); err != nil {
		return nil, err
	}
	c.Home, _ = c.Values["home"].(string)
	return c, nil
}

// Fingerprint returns a hash that is equal for two calls of a tool if they are the same write. These make no
// difference: an instant's time zone, a number's spelling, white space around a text, a null or empty field in
// place of an unset one, and the order of the files.
func (c *Content) Fingerprint() string { return c.canonicalFingerprint(trimTexts(c.spelled)) }

// Matches reports whether the call is the same write as first, which any release may have stored.
func (c *Content) Matches(first ledger.Write) bool {
	if first.Tool != c.Tool.Name {
		return false
	}
	if first.Fingerprint == "" {
		// A program told the store about that write, and gave no arguments.
		return !c.InOtherHome(first.Contents.Home)
	}
	args := c.spelled
	if formerHome := first.Contents.FormerHome; formerHome != nil && c.Home == first.Contents.Home {
		// The home has been renamed since, and the fingerprint has its former name.
		args = maps.Clone(args)
		args["home"] = *formerHome
		if *formerHome == "" {
			delete(args, "home")
		}
	}
	return first.Fingerprint == c.canonicalFingerprint(trimTexts(args)) ||
		first.Fingerprint == c.canonicalFingerprint(args) || // as v0.3.0 stored it
		first.Fingerprint == fingerprint(args, c.Files) // as v0.2.0 stored it
}

// InOtherHome reports whether the call may be meant for another home than the stored one.
// A call that names no home is meant for the account's only one.
func (c *Content) InOtherHome(stored string) bool { return c.Home != "" && c.Home != stored }

// Stored returns what a record holds after this call has created it under that key.
func (c *Content) Stored(key string) ledger.Contents {
	holds := ledger.Contents{Home: c.Home, Fields: c.FieldHashes(key, nil)}
	for _, file := range c.Files {
		holds.Files = append(holds.Files, file.SHA256)
	}
	return holds
}

// FieldHashes returns a hash of each field that is set, or nil if the tool's records cannot be updated. The key salts
// the hashes. The map lastSent has the stored hashes. If one of those is the hash that v0.2.0 made of the same value,
// FieldHashes returns it, so that the field does not count as changed.
func (c *Content) FieldHashes(key string, lastSent map[string]string) map[string]string {
	if spec.UpdaterOf(c.Tool) == nil {
		return nil
	}
	const hashLength = 32
	hashes := map[string]string{}
	for name, value := range c.Values {
		if name == "home" || !c.isSet(value) || c.Tool.Param(name) == nil {
			continue
		}
		hash := hashJSON(key, name, value)[:hashLength] // as v0.2.0 stored it
		if hash != lastSent[name] {
			hash = hashJSON(key, name, c.canonical(name, value))[:hashLength]
		}
		hashes[name] = hash
	}
	return hashes
}

func trimTexts(args map[string]any) map[string]any {
	trimmed := maps.Clone(args)
	for name, value := range args {
		if text, ok := value.(string); ok {
			trimmed[name] = strings.TrimSpace(text)
		}
	}
	return trimmed
}

func (c *Content) canonicalFingerprint(args map[string]any) string {
	canonical := map[string]any{}
	for name, value := range args {
		if c.isSet(value) {
			canonical[name] = c.canonical(name, value)
		}
	}
	sortedFiles := slices.SortedFunc(slices.Values(c.Files), func(a, b File) int {
		return slices.Compare([]string{a.Name, a.SHA256}, []string{b.Name, b.SHA256})
	})
	return fingerprint(canonical, sortedFiles)
}

func fingerprint(args map[string]any, files []File) string {
	parts := []any{args}
	for _, file := range files {
		parts = append(parts, file.Name, file.SHA256)
	}
	return hashJSON(parts...)
}

// isSet reports whether the value counts as set. Null never does. An empty text does not in a tool that adds a
// record, but it does in an update, where it erases a field.
func (c *Content) isSet(value any) bool { return value != nil && (value != "" || !c.Tool.Adds()) }

// canonical returns the one spelling of a number or an instant, and any other value as it is.
func (c *Content) canonical(name string, value any) any {
	const exactDigits = 15 // a float64 holds a number of this length exactly
	switch v := value.(type) {
	case json.Number:
		if number, err := v.Float64(); err == nil && len(v) <= exactDigits {
			return number
		}
	case string:
		if param := c.Tool.Param(name); param != nil && param.Kind == spec.When {
			if instant, err := time.Parse(time.RFC3339, v); err == nil {
				return instant.UTC().Format(time.RFC3339Nano)
			}
		}
	}
	return value
}

// hashJSON takes only values that were decoded from JSON, so encoding them cannot fail.
func hashJSON(parts ...any) string {
	encoded, _ := json.Marshal(parts)
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}

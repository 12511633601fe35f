package transport

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const (
	redacted = "[redacted]"

	// A shorter key is a test's placeholder, such as "key". Redacting it would corrupt ordinary words.
	minRedactedLength = 8

	// Keys are ASCII, so the Unicode escape of any of their characters starts with this.
	asciiEscapePrefix = `\u00`
)

// Text returns text with the key redacted.
func (s Secret) Text(text string) string { return string(s.Bytes([]byte(text))) }

// Bytes returns data with the key redacted. It does not modify data.
func (s Secret) Bytes(data []byte) []byte {
	if len(s.reveal()) < minRedactedLength {
		return data
	}
	for _, spelling := range s.spellings() {
		if bytes.Contains(data, []byte(spelling)) {
			data = bytes.ReplaceAll(data, []byte(spelling), []byte(redacted))
		}
	}
	if bytes.Contains(data, []byte(asciiEscapePrefix)) {
		data = s.escaped().ReplaceAllLiteral(data, []byte(redacted))
	}
	return data
}

// spellingsOf returns key, followed by its usual forms in JSON and in a URL.
func spellingsOf(key string) []string {
	quoted, _ := json.Marshal(key) // a string always encodes
	inJSON := string(quoted[1 : len(quoted)-1])
	withEscapedSlashes := strings.ReplaceAll(key, "/", `\/`)
	return slices.Compact([]string{key, inJSON, withEscapedSlashes, url.QueryEscape(key)})
}

// escapedPattern matches key with any of its characters escaped as in JSON.
// Encoders differ in what they escape: some write a plus sign as \u002B.
func escapedPattern(key string) *regexp.Regexp {
	var pattern strings.Builder
	for _, r := range key {
		optionalBackslash := ""
		if strings.ContainsRune(`/"\`, r) {
			optionalBackslash = `\\?`
		}
		fmt.Fprintf(&pattern, `(?:%s%s|\\u(?i:%04x))`, optionalBackslash, regexp.QuoteMeta(string(r)), r)
	}
	return regexp.MustCompile(pattern.String())
}

// header returns a copy of header with the key redacted.
func (s Secret) header(header http.Header) http.Header {
	header = header.Clone()
	for _, values := range header {
		for i, value := range values {
			values[i] = s.Text(value)
		}
	}
	return header
}

// Error returns err with the key redacted from its text. errors.Is and errors.As still see its causes.
func (s Secret) Error(err error) error {
	if err == nil {
		return nil
	}
	if text := s.Text(err.Error()); text != err.Error() {
		return &redactedError{text: text, cause: func() error { return err }}
	}
	return err
}

// redactedError hides an error whose text contains the key. It has no Unwrap method,
// because error reporters print every error in a chain.
type redactedError struct {
	text  string
	cause func() error // a function, so that no fmt verb can print the cause
}

func (e *redactedError) Error() string        { return e.text }
func (e *redactedError) Is(target error) bool { return errors.Is(e.cause(), target) }
func (e *redactedError) As(target any) bool   { return errors.As(e.cause(), target) }

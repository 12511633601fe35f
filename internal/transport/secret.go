package transport

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// Secret is an API key. Its fields are functions so that printing a Secret, with
// any fmt verb or through reflection, cannot show the key.
type Secret struct {
	// spellings returns the key, followed by the encoded forms in which a server may echo it.
	spellings func() []string
	// escaped returns a pattern that matches the key with any of its characters escaped as in JSON.
	escaped func() *regexp.Regexp
}

var headerPrefix = regexp.MustCompile(`(?i)^(authorization:\s*)?bearer(\s+|$)`)

// ParseSecret parses a key that a person may have pasted, perhaps with quotes or
// "Bearer " around it. Its errors never repeat the input.
func ParseSecret(pasted string) (Secret, error) {
	key := trimPasted(headerPrefix.ReplaceAllString(trimPasted(pasted), ""))
	switch {
	case key == "":
		return Secret{}, errors.New("is empty")
	case strings.HasPrefix(key, "$"):
		return Secret{}, errors.New("starts with $, like a variable that was not expanded")
	case strings.Contains(key, "://"):
		return Secret{}, errors.New("is a URL")
	case strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }):
		return Secret{}, errors.New(
			"has a space, a line break or a character outside ASCII in it: copy it again, whole")
	}
	spellings := spellingsOf(key)
	return Secret{
		spellings: func() []string { return spellings },
		escaped:   sync.OnceValue(func() *regexp.Regexp { return escapedPattern(key) }),
	}, nil
}

// trimPasted trims what a clipboard, an editor or an env file leaves around a value.
func trimPasted(text string) string {
	return strings.TrimFunc(text, func(r rune) bool {
		return unicode.In(r, unicode.White_Space, unicode.Cf, unicode.Quotation_Mark) || strings.ContainsRune("`<>", r)
	})
}

func (s Secret) reveal() string { return s.spellings()[0] }

// Mark returns the HMAC of salt under the key. It identifies the key without revealing it.
func (s Secret) Mark(salt string) string {
	mac := hmac.New(sha256.New, []byte(s.reveal()))
	mac.Write([]byte(salt))
	return hex.EncodeToString(mac.Sum(nil))
}

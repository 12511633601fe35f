package transport

import (
	"errors"
	"net"
	"net/url"
	"strings"
)

// ParseURL parses a URL that a person may have pasted, and rejects one that would
// expose the key. Its errors never repeat the input, which may be the key by mistake.
func ParseURL(pasted string, key Secret) (*url.URL, error) {
	text := trimPasted(pasted)
	if text == "" {
		return nil, errors.New("is empty")
	}
	if key.Text(text) != text {
		return nil, errors.New("contains the key, which belongs only in a header")
	}
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	parsed, err := url.Parse(text)
	switch {
	case err != nil || parsed.Hostname() == "":
		return nil, errors.New("is not a URL such as https://example.com")
	case parsed.User != nil:
		return nil, errors.New("has a user name or password in it")
	}
	// net/http bypasses HTTP_PROXY for "localhost" only if it is in lower case.
	parsed.Host = strings.ToLower(parsed.Host)
	parsed.Fragment = ""

	isLoopback := parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback()
	keyIsSafe := parsed.Scheme == "https" || (parsed.Scheme == "http" && isLoopback)
	if !keyIsSafe {
		return nil, errors.New("must use https: plain http would expose the key, and is taken only on loopback")
	}
	return parsed, nil
}

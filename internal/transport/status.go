package transport

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	maxErrorBodyBytes = 64 << 10
	maxExcerptRunes   = 300
)

// Status is an error response, with the key redacted.
type Status struct {
	Code       int
	Message    string
	RetryAfter time.Duration
	Header     http.Header
	Body       []byte
}

var oauthDescription = regexp.MustCompile(`\berror_description="([^"]*)"`)

// Status describes the error response resp, whose body has been read into body.
func (s Secret) Status(resp *http.Response, body []byte) Status {
	body = s.Bytes(body)
	body = body[:min(len(body), maxErrorBodyBytes)]

	// Casa puts its message in "error". OAuth servers put a code there, and the message
	// in "error_description", either in the body or in the WWW-Authenticate header.
	var fields struct {
		Error       string
		Description string `json:"error_description"`
	}
	_ = json.Unmarshal(body, &fields) // a body that is not JSON, such as a proxy's page, is itself the message
	if challenge := oauthDescription.FindStringSubmatch(resp.Header.Get("WWW-Authenticate")); challenge != nil {
		fields.Description = cmp.Or(fields.Description, challenge[1])
	}
	message := cmp.Or(fields.Error, fields.Description, string(body))
	if fields.Error != "" && fields.Description != "" {
		message += ": " + fields.Description
	}
	return Status{
		Code:       resp.StatusCode,
		Message:    Excerpt(s.Text(message)),
		RetryAfter: parseRetryAfter(resp.Header),
		Header:     s.header(resp.Header),
		Body:       body,
	}
}

// Excerpt shortens a server's text to one line for an error message.
func Excerpt(text string) string {
	// The text may be megabytes long. This much is ample, even if most of it is white space.
	text = text[:min(len(text), 16*maxExcerptRunes)]
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > maxExcerptRunes {
		return string(runes[:maxExcerptRunes]) + "…"
	}
	return string(runes)
}

var statusKinds = map[int]error{
	http.StatusBadRequest:      ErrInvalid,
	http.StatusUnauthorized:    ErrUnauthorized,
	http.StatusForbidden:       ErrForbidden,
	http.StatusTooManyRequests: ErrRateLimited,
}

// Kind returns the sentinel error that a status code matches, or nil.
func Kind(code int) error { return statusKinds[code] }

// Describe returns the start of an error message for a status.
func Describe(code int, message string, retryAfter time.Duration) string {
	text := strings.TrimSpace("HTTP " + strconv.Itoa(code) + " " + http.StatusText(code))
	if message != "" {
		text += " " + strconv.Quote(message)
	}
	switch {
	case code == http.StatusTooManyRequests && retryAfter > 0:
		text += ": try again in " + retryAfter.Round(time.Millisecond).String()
	case code == http.StatusRequestTimeout:
		text += ": the request did not arrive in time and was not carried out, so it is safe to try again"
	case code == http.StatusProxyAuthRequired:
		text += ": a proxy on the way wants credentials, so check HTTPS_PROXY"
	case code/100 == 3:
		text += ": redirects are not followed, so give the client the final URL"
	}
	return text
}

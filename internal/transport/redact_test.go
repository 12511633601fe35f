package transport_test

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/internal/transport"
)

func parseKey(t *testing.T, text string) transport.Secret {
	key, err := transport.ParseSecret(text)
	require.NoError(t, err)
	return key
}

func TestEverySpellingOfTheKeyIsRedacted(t *testing.T) {
	for _, tc := range []struct{ name, key, echoed string }{
		{"plain", "secret/key+1", "secret/key+1"},
		{"the shortest that is redacted", "12345678", "12345678"},
		{"JSON", `secret"key\1`, `secret\"key\\1`},
		{"JSON with escaped slashes", "secret/key+1", `secret\/key+1`},
		{"JSON with a Unicode escape", "secret/key+1", `secret/key\u002B1`},
		{"JSON with both escapes", "secret/key+1", `secret\/key\u002b1`},
		{"URL", "secret/key+1", "secret%2Fkey%2B1"},
	} {
		text := parseKey(t, tc.key).Text("bad key " + tc.echoed + ", again " + tc.echoed)
		assert.Equal(t, "bad key [redacted], again [redacted]", text, tc.name)
	}
}

func TestPlaceholderKeyLeavesOrdinaryWordsAlone(t *testing.T) {
	assert.Equal(t, "a testing kit", parseKey(t, "testing").Text("a testing kit"))
}

func TestRedactedErrorKeepsItsCausesAndCannotPrintThem(t *testing.T) {
	cause := &fs.PathError{Op: "open", Path: testKey, Err: fs.ErrNotExist}
	err := parseKey(t, testKey).Error(cause)
	require.EqualError(t, err, "open [redacted]: file does not exist")
	require.ErrorIs(t, err, fs.ErrNotExist)
	var found *fs.PathError
	require.ErrorAs(t, err, &found)
	assert.NotContains(t, fmt.Sprintf("%+v %#v", err, err), testKey)
}

func TestStatusIsRedactedEverywhere(t *testing.T) {
	challenge := `Bearer error_description="no such key: ` + testKey + `"`
	resp := &http.Response{StatusCode: http.StatusUnauthorized, Header: http.Header{"Www-Authenticate": {challenge}}}
	status := parseKey(t, testKey).Status(resp, []byte("<p>"+testKey+"</p>"))

	assert.Equal(t, "no such key: [redacted]", status.Message)
	assert.Equal(t, "<p>[redacted]</p>", string(status.Body))
	assert.Equal(t, `Bearer error_description="no such key: [redacted]"`, status.Header.Get("WWW-Authenticate"))
	assert.Equal(t, challenge, resp.Header.Get("WWW-Authenticate"), "the response itself is not changed")
}

func TestOutcomeIsRedacted(t *testing.T) {
	echoed := sendThrough(t, newWrite(), func(r *http.Request) (*http.Response, error) {
		body := io.NopCloser(strings.NewReader(r.Header.Get("Authorization")))
		return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
	})
	assert.Equal(t, "Bearer [redacted]", string(echoed.Body))

	failed := sendThrough(t, newWrite(), func(r *http.Request) (*http.Response, error) {
		return nil, fmt.Errorf("cannot send %s", r.Header.Get("Authorization"))
	})
	assert.ErrorContains(t, failed.Err, "cannot send Bearer [redacted]")
}

func TestObserversNeverSeeTheKey(t *testing.T) {
	var seen []string
	record := func(_ context.Context, event transport.CallEvent) {
		seen = append(seen, event.Tool, event.CorrelationID, string(event.Args))
	}
	begin := func(ctx context.Context, event transport.CallEvent) context.Context {
		record(ctx, event)
		return ctx
	}
	observers := []transport.Observer{{Begin: begin, End: record, Contents: true}}
	client, err := transport.New(parseKey(t, testKey), transport.Config{Observers: observers})
	require.NoError(t, err)

	_, observation := client.Observe(t.Context(), transport.CallEvent{Tool: testKey, CorrelationID: testKey}, testKey)
	observation.End(transport.CallEnd{CorrelationID: "first-" + testKey})
	assert.Equal(t, []string{
		"[redacted]", "[redacted]", `"[redacted]"`,
		"[redacted]", "first-[redacted]", `"[redacted]"`,
	}, seen)
}

func TestURLCannotExposeTheKey(t *testing.T) {
	key := parseKey(t, testKey)
	_, err := transport.ParseURL("https://example.com/?key="+testKey, key)
	require.EqualError(t, err, "contains the key, which belongs only in a header")

	// In capitals, net/http would send this plain request through HTTP_PROXY.
	parsed, err := transport.ParseURL("http://LOCALHOST:8080", key)
	require.NoError(t, err)
	assert.Equal(t, "localhost:8080", parsed.Host)
}

package casa_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
)

// firstRequest returns the request that a client made with that key and base URL.
func firstRequest(t *testing.T, key string, opts ...casa.Option) (seen *http.Request) {
	t.Helper()
	rt := roundTripper(func(r *http.Request) (*http.Response, error) {
		seen = r
		return respond(200, okAnswer), nil
	})
	client, err := casa.NewClient(key, append(opts, casa.WithHTTPClient(&http.Client{Transport: rt}))...)
	require.NoError(t, err)
	require.NoError(t, write(t.Context(), client))
	return seen
}

func TestKeysAsPeoplePasteThem(t *testing.T) {
	for _, form := range []string{
		"%s",
		" %s\r\n",
		`"%s"`,
		"'%s'",
		"“%s”",
		"\ufeff%s\u200b",
		"Bearer %s",
		"authorization: bearer <%s>",
		"\u00a0%s",
	} {
		r := firstRequest(t, fmt.Sprintf(form, testKey))
		assert.Equal(t, "Bearer "+testKey, r.Header.Get("Authorization"), form)
	}
}

func TestBaseURLsAsPeoplePasteThem(t *testing.T) {
	const path = "/api/agent/external/tools"
	assert.Equal(t, "https://dear.casa"+path, firstRequest(t, testKey).URL.String())
	for pasted, want := range map[string]string{
		"https://casa.test/":               "https://casa.test",
		"<Casa.Test>\r\n":                  "https://casa.test",
		"https://casa.test" + path + "/#x": "https://casa.test",
		"https://casa.test/proxy/":         "https://casa.test/proxy",
		"HTTP://LOCALHOST:8080":            "http://localhost:8080",
		"http://[::1]:8080":                "http://[::1]:8080",
	} {
		assert.Equal(t, want+path, firstRequest(t, testKey, casa.WithBaseURL(pasted)).URL.String())
	}
}

func TestNewClientNamesTheCause(t *testing.T) {
	with := func(opt casa.Option) error { return errOf(casa.NewClient(testKey, opt)) }
	for _, tc := range []struct {
		want string
		err  error
	}{
		{"key is empty", errOf(casa.NewClient(" \n"))},
		{"key is empty", errOf(casa.NewClient("Bearer "))},
		{"not expanded", errOf(casa.NewClient("$CASA_KEY"))},
		{"key is a URL", errOf(casa.NewClient("https://casa.test"))},
		{"line break", errOf(casa.NewClient(testKey + "\nX-Other: 1"))},
		{"must use https", with(casa.WithBaseURL("http://casa.test"))},
		{"must use https", with(casa.WithBaseURL("http://localhost.casa.test"))},
		{"must use https", with(casa.WithBaseURL("ftp://localhost"))},
		{"base URL is empty", with(casa.WithBaseURL(""))},
		{"contains the key", with(casa.WithBaseURL(testKey))},
		{"password", with(casa.WithBaseURL("https://a:b@casa.test"))},
		{"query", with(casa.WithBaseURL("https://casa.test?a=b"))},
		{"is not a URL", with(casa.WithBaseURL("https://"))},
		{"WithTimeout", with(casa.WithTimeout(0))},
		{"WithMaxRetries", with(casa.WithMaxRetries(-1))},
		{"WithRateLimit", with(casa.WithRateLimit(0, time.Minute))},
		{"WithTransportWrapper", with(casa.WithTransportWrapper(nil))},
		{
			"WithTransportWrapper",
			with(casa.WithTransportWrapper(func(http.RoundTripper) http.RoundTripper { return nil })),
		},
		{"WithHome", with(casa.WithHome("\xff"))},
	} {
		require.ErrorIs(t, tc.err, casa.ErrInvalid, tc.want)
		require.ErrorContains(t, tc.err, tc.want)
		assert.NotContains(t, tc.err.Error(), testKey)
	}
}

func TestRequestHeaders(t *testing.T) {
	r := firstRequest(t, testKey)
	assert.Equal(t, http.Header{
		"Authorization": {"Bearer " + testKey}, "User-Agent": {"casa-go/devel"},
		"Content-Type": {"application/json"},
	}, r.Header)
	assert.Nil(t, r.GetBody, "net/http would replay the write")
}

func TestKeyIsNeverShown(t *testing.T) {
	const secretPart = "0123456789abcdef"
	var logged bytes.Buffer
	logger := casa.WithLogger(slog.New(slog.NewJSONHandler(&logged, nil)))
	hidden := func(values ...any) {
		t.Helper()
		for _, v := range values {
			assert.NotContains(t, fmt.Sprintf("%v %+v %#v %s", v, v, v, v), secretPart)
		}
	}
	echo := strings.Join([]string{
		testKey,
		strings.ReplaceAll(testKey, "/", `\/`),
		strings.ReplaceAll(testKey, "/", `\u002F`),
		url.QueryEscape(testKey),
	}, " ")
	bodies := []string{
		echo,
		`{"error":"` + echo + `","requiredScope":"` + echo + `"}`,
		`{"ok":false,"result":"` + echo + `"}`,
	}
	for _, status := range []int{200, 201, 302, 401, 403, 429, 500} {
		for _, body := range bodies {
			serve := func(sent) *http.Response { return respond(status, body, "X-Echo", echo) }
			client := fake(t, serve, logger, casa.WithMaxRetries(0))
			res, err := client.CreateTask(t.Context(), casa.CreateTaskArgs{Title: "a"})
			hidden(client, *client, res, err)
			if res != nil {
				hidden(string(res.Raw))
			}
			for ; err != nil; err = errors.Unwrap(err) {
				hidden(err)
				if api, ok := errors.AsType[*casa.APIError](err); ok {
					hidden(*api, string(api.Body))
				}
				if call, ok := errors.AsType[*casa.CallError](err); ok {
					hidden(*call, string(call.Body))
				}
			}
		}
	}

	cause := errors.New("proxy refused Bearer " + testKey)
	err := write(t.Context(), through(t, func(*http.Request) (*http.Response, error) { return nil, cause }, logger))
	require.ErrorIs(t, err, cause)
	for ; err != nil; err = errors.Unwrap(err) {
		hidden(err)
	}
	hidden(logged.String())
}

func TestLogHasTheCallAndNoHouseholdData(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var logged bytes.Buffer
		var attempts list[sent]
		client := fake(t, func(s sent) *http.Response {
			time.Sleep(time.Second)
			switch attempts.add(s) {
			case 1:
				return respond(429, "", "Retry-After", "3")
			case 2:
				return respond(200, `{"ok":true,"result":"Reseal"}`)
			}
			return respond(500, `{"error":"Reseal"}`)
		}, casa.WithLogger(slog.New(slog.NewTextHandler(&logged, nil))))

		require.NoError(t, write(t.Context(), client, casa.WithCorrelationID("run\n42")))
		require.Error(t, write(t.Context(), client))
		lines := strings.Split(strings.TrimSpace(logged.String()), "\n")
		require.Len(t, lines, 3)
		assert.Contains(t, lines[0], `status=429 attempts=1 wait=3s`)
		assert.Contains(t, lines[1],
			`tool=create_task correlation_id="run\n42" status=200 attempts=2 outcome=ok duration=5s waited=3s`)
		assert.Contains(t, lines[2], `status=500 attempts=1 outcome=unknown`)
		assert.NotContains(t, logged.String(), "Reseal")
	})
}

func TestCorrelationIDAndOwnerConfirmed(t *testing.T) {
	client, seen := recording(t)
	run := casa.ContextWithCorrelationID(t.Context(), "run")
	require.NoError(t, write(run, client, casa.WithCorrelationID("own"), casa.WithOwnerConfirmed()))
	require.NoError(t, suggest(run, client))
	require.NoError(t, write(t.Context(), client))
	res, err := client.ListTasks(t.Context(), casa.ListTasksArgs{})
	require.NoError(t, err)

	got := seen.all()
	assert.Equal(t, "own", got[0].CorrelationID)
	assert.Regexp(t, `^run-\w{8}$`, got[1].CorrelationID)
	assert.NotEmpty(t, got[2].CorrelationID)
	assert.NotEqual(t, got[2].CorrelationID, got[3].CorrelationID)
	assert.Equal(t, got[3].CorrelationID, res.CorrelationID)
	assert.Contains(t, string(got[0].body), `"ownerConfirmed":true`)
	assert.NotContains(t, string(got[2].body), "ownerConfirmed")
}

func TestEachCallOfARunHasItsOwnCorrelationID(t *testing.T) {
	client, seen := recording(t)
	run := casa.ContextWithCorrelationID(t.Context(), strings.Repeat("é", 200))
	require.NoError(t, write(run, client))
	require.NoError(t, write(run, client))
	first, second := seen.all()[0].CorrelationID, seen.all()[1].CorrelationID
	assert.Regexp(t, `^é{191}-\w{8}$`, first)
	assert.NotEqual(t, first, second)

	for _, id := range []string{strings.Repeat("a", 201), "\xff"} {
		require.ErrorIs(t, write(casa.ContextWithCorrelationID(t.Context(), id), client), casa.ErrInvalid)
	}
}

package casa_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
)

func resultOf(t *testing.T, body string) *casa.Result {
	t.Helper()
	res, err := answering(t, 200, body).CreateTask(t.Context(), casa.CreateTaskArgs{Title: "a"},
		casa.WithCorrelationID("id"))
	require.NoError(t, err)
	return res
}

func TestResultOfAWrite(t *testing.T) {
	const body = `{"ok":true,"result":"Made.","created":{"entityType":"task","id":"t1","homeId":"h1","name":"a"},"newer":[1]}`
	res := resultOf(t, body)
	assert.Equal(t, &casa.Result{
		OK: true, Tool: "create_task", Text: "Made.", CorrelationID: "id", Raw: []byte(body),
		Created: &casa.Created{EntityType: "task", ID: "t1", HomeID: "h1", Name: "a"},
	}, res)
	id, err := res.CreatedID()
	require.NoError(t, err)
	assert.Equal(t, "t1", id)
}

func TestRefusalIsAResult(t *testing.T) {
	res := resultOf(t, `{"ok":false,"result":"Not allowed."}`)
	assert.Equal(t, &casa.Refusal{Tool: "create_task", Text: "Not allowed.", CorrelationID: "id"},
		as[*casa.Refusal](t, res.Err()))
	require.ErrorContains(t, errOf(res.CreatedID()), "Not allowed.")
}

func TestOddFieldDoesNotHideTheVerdict(t *testing.T) {
	res := resultOf(t, `{"created":{"id":7},"ok":true,"result":"Made."}`)
	assert.Equal(t, "Made.", res.Text)
	assert.True(t, res.OK)
	require.ErrorContains(t, errOf(res.CreatedID()), "was done, but")
}

func TestStatusesSayWhatToDo(t *testing.T) {
	kinds := []error{
		casa.ErrInvalid, casa.ErrUnauthorized, casa.ErrForbidden, casa.ErrUnknownTool, casa.ErrRateLimited,
		casa.ErrOutcomeUnknown,
	}
	for _, tc := range []struct {
		status     int
		body, says string
		kind       error
	}{
		{400, `{"error":"bad shape"}`, `"bad shape"`, casa.ErrInvalid},
		{401, ``, "settings/external-agent", casa.ErrUnauthorized},
		{403, `{"requiredScope":"record:write"}`, `lacks the scope "record:write"`, casa.ErrForbidden},
		{403, `{"error":{"code":1}}`, "assistant is on", casa.ErrForbidden},
		{404, "<html>\n  gone\n</html>", `"<html> gone </html>": either the catalog has no such tool, or the base URL`,
			casa.ErrUnknownTool},
		{408, ``, "safe to try again", nil},
		{413, ``, "smaller files", nil},
		{429, ``, "try again in 1h0m0s", casa.ErrRateLimited},
		{202, okAnswer, "HTTP 202", casa.ErrOutcomeUnknown},
		{503, strings.Repeat("é", 9000), "é…", casa.ErrOutcomeUnknown},
	} {
		err := write(t.Context(), answering(t, tc.status, tc.body, "Retry-After", "3600"), casa.WithCorrelationID("run-42"))
		require.ErrorContains(t, err, tc.says)
		require.ErrorContains(t, err, "run-42")
		assert.Less(t, len(err.Error()), 1000)
		for _, kind := range kinds {
			assert.Equal(t, errors.Is(kind, tc.kind), errors.Is(err, kind), "%d and %v", tc.status, kind)
		}
		api := as[*casa.APIError](t, err)
		assert.Equal(t, tc.status, api.StatusCode)
		assert.Equal(t, tc.body, string(api.Body))
		assert.Equal(t, "run-42", api.CorrelationID)
		assert.Equal(t, "3600", api.Header.Get("Retry-After"))
	}
}

func TestCatalog(t *testing.T) {
	catalog, err := answering(t, 200,
		`{"tools":[{"name":"a","allowed":false,"parameters":{"x":1}},{"name":"b"}]}`).Catalog(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []casa.CatalogTool{{Name: "a", Allowed: new(false), Parameters: []byte(`{"x":1}`)}, {Name: "b"}},
		catalog.Tools)

	for _, body := range []string{
		`{"items":[]}`, `[]`, `{"tools":[{"tool":"a"}]}`, `{"tools":[{"name":"a","confirm":true}]}`,
	} {
		_, err := answering(t, 200, body).Catalog(t.Context())
		assert.Equal(t, body, string(as[*casa.CallError](t, err).Body))
	}
}

func TestMindComesWhole(t *testing.T) {
	index, err := answering(t, 200, "# Mind", "Content-Type", "text/markdown").Mind(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "# Mind", index.String())
	require.ErrorContains(t, errOf(answering(t, 200, "<p>Sign in", "Content-Type", "text/html").Mind(t.Context())),
		"Sign in")
}

func TestEveryEndpointCanRefuse(t *testing.T) {
	client := answering(t, 200, `{"ok":false,"result":"The Mind is off."}`)
	for _, err := range []error{
		errOf(client.Mind(t.Context())), errOf(client.Catalog(t.Context())), suggest(t.Context(), client),
	} {
		assert.Equal(t, "The Mind is off.", as[*casa.Refusal](t, err).Text)
		assert.False(t, as[*casa.CallError](t, err).OutcomeUnknown)
		assert.Equal(t, 1, strings.Count(err.Error(), "casa:"), err)
	}
}

func TestSuggestionNotRecordedIsAnAnswer(t *testing.T) {
	answer, err := answering(t, 200, `{"recorded":false}`).SuggestMemory(t.Context(),
		casa.SuggestMemoryArgs{Suggestion: "a"})
	require.NoError(t, err)
	assert.False(t, answer.Recorded)
	err = suggest(t.Context(), answering(t, 200, `{}`))
	require.ErrorIs(t, err, casa.ErrOutcomeUnknown)
	require.ErrorContains(t, err, "Mind's index")
}

// A field of an odd type must neither hide the verdict nor make one up.
func FuzzVerdict(f *testing.F) {
	for _, seed := range []string{
		okAnswer, `{"ok":false,"created":{"id":"a"},"x":[1.5e3,null,"\u00e9"]}`, `{"ok":true}x`, `{"ok":true,"ok":null}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		var want struct{ OK *bool }
		answered := json.Unmarshal([]byte(body), &want) == nil && want.OK != nil
		res, err := answering(t, 200, body).ListTasks(t.Context(), casa.ListTasksArgs{})
		require.Equal(t, answered, err == nil)
		if answered {
			assert.Equal(t, *want.OK, res.OK)
		}
	})
}

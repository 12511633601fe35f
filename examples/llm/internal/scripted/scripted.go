// Package scripted tests an agent loop against a model on loopback that follows a script.
package scripted

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/examples/internal/exampletest"
	"github.com/casa-sdk/casa-go/examples/llm/internal/host"
)

// Provider is how one provider's API spells things.
type Provider struct {
	Name     string                             // the start of its environment variables
	ToolCall func(id, name, args string) string // a reply with one tool call
	Text     func(text string) string           // a last reply
}

// Test plays a model that makes a mistake, is told no, and is then told yes. It returns the requests that the model got.
func Test(t *testing.T, p Provider, loop host.Loop) (requests []string) {
	casa := exampletest.Sandbox(t)
	casa.AddZone("", "Lawn")
	script := []string{
		p.ToolCall("call_1", "run_irrigation_zone", `{"zone":"lawn","duration":10}`),
		p.ToolCall("call_2", "run_irrigation_zone", `{"zone":"lawn","minutes":100}`),
		p.ToolCall("call_3", "run_irrigation_zone", `{"zone":"lawn","minutes":10}`),
		p.Text("The water is on."),
	}
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests = append(requests, string(body))
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, script[len(requests)-1])
	}))
	defer model.Close()
	t.Setenv(p.Name+"_BASE_URL", model.URL)

	var out strings.Builder
	run := func() error {
		return host.Run(t.Context(), loop, p.Name+"_API_KEY", nil, strings.NewReader("n\nYes\r\n"), &out)
	}
	t.Setenv(p.Name+"_API_KEY", "")
	require.ErrorContains(t, run(), "set "+p.Name+"_API_KEY")
	t.Setenv(p.Name+"_API_KEY", "for-the-scripted-model")
	require.NoError(t, run())

	require.Len(t, requests, 4)
	assert.Contains(t, requests[0], `"maximum":180`)
	assert.Contains(t, requests[1], "minutes is required")
	assert.Contains(t, requests[2], "declined")
	assert.Contains(t, requests[3], "Watering Lawn")
	assert.Contains(t, out.String(), "minutes: 100\nAllow?")
	assert.Contains(t, out.String(), "The water is on.")
	require.Len(t, casa.Calls(), 1)
	assert.True(t, casa.Calls()[0].OwnerConfirmed)
	assert.JSONEq(t, `{"zone":"lawn","minutes":10}`, string(casa.Calls()[0].Args))
	return requests
}

// Package scripted tests an agent loop against a model on loopback that follows a script.
package scripted

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/casa-sdk/casa-go/casa/casatest"
	"github.com/casa-sdk/casa-go/examples/internal/exampletest"
	"github.com/casa-sdk/casa-go/examples/llm/internal/host"
)

// Stage is a scripted model and a Casa with a zone named Lawn.
type Stage struct {
	Casa *casatest.Server

	t        *testing.T
	program  host.Program
	provider Provider
	mu       sync.Mutex
	requests []string
}

// NewStage points the program at a model that gives the replies in turn.
// Like the real provider, the model answers 400 to a request whose history is invalid.
func NewStage(t *testing.T, program host.Program, provider Provider, replies ...string) *Stage {
	s := &Stage{Casa: exampletest.Sandbox(t), t: t, program: program, provider: provider}
	s.Casa.AddZone("", "Lawn")
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.requests = append(s.requests, string(body))
		if len(s.requests) > len(replies) {
			http.Error(w, "the script has ended", http.StatusBadRequest)
			return
		}
		if err := provider.check(gjson.ParseBytes(body)); err != nil {
			t.Errorf("the provider would reject request %d: %v", len(s.requests), err)
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, replies[len(s.requests)-1])
	}))
	t.Cleanup(model.Close)
	t.Setenv(provider.URLVariable, model.URL)
	t.Setenv(program.KeyVariable, "for-the-scripted-model")
	confine(t, model.URL, s.Casa.URL)
	return s
}

// confine lets the default transport, and its clones, dial only those two servers.
// The test fails if the library tries another, or reaches the model in some other way.
func confine(t *testing.T, modelURL, casaURL string) {
	var dialedModel atomic.Bool
	original := http.DefaultTransport
	confined := &http.Transport{DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
		switch "http://" + address {
		case modelURL:
			dialedModel.Store(true)
		case casaURL:
		default:
			t.Errorf("the program tried to reach %s", address)
			return nil, net.ErrClosed
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}}
	http.DefaultTransport = confined
	t.Cleanup(func() {
		http.DefaultTransport = original
		assert.True(t, dialedModel.Load(), "the library did not use the confined transport")
	})
}

// Run runs the program with what the person types, and returns what it printed.
func (s *Stage) Run(typed string, args ...string) (string, error) {
	var out strings.Builder
	err := s.program.Run(s.t.Context(), args, strings.NewReader(typed), &out)
	return out.String(), err
}

// MustRun is Run for a program that has to succeed.
func (s *Stage) MustRun(typed string, args ...string) string {
	out, err := s.Run(typed, args...)
	require.NoError(s.t, err)
	return out
}

// Requests returns the bodies of the requests that the model got.
func (s *Stage) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

// Result returns what the model was last told about the call with that ID.
func (s *Stage) Result(id string) (told string) {
	for _, body := range s.Requests() {
		request := gjson.Parse(body)
		if i := slices.Index(Strings(request, s.provider.ResultIDs), id); i >= 0 {
			told = Strings(request, s.provider.Results)[i]
		}
	}
	return told
}

// Results returns the results in the model's last request, in the order of the calls that they answer.
// Calls that share an ID are paired with that ID's results in turn.
func (s *Stage) Results() (told []string) {
	requests := s.Requests()
	last := gjson.Parse(requests[len(requests)-1])
	ids, results := Strings(last, s.provider.ResultIDs), Strings(last, s.provider.Results)
	for _, id := range Strings(last, s.provider.CallIDs) {
		i := slices.Index(ids, id)
		told = append(told, results[i])
		ids, results = slices.Delete(ids, i, i+1), slices.Delete(results, i, i+1)
	}
	return told
}

// Sent returns the arguments of each call of that tool that Casa got.
func (s *Stage) Sent(tool string) (args []string) {
	for _, call := range s.Casa.Calls() {
		if call.Tool == tool {
			args = append(args, string(call.Args))
		}
	}
	return args
}

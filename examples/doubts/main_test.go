package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casatest"
	"github.com/casa-sdk/casa-go/examples/internal/connect"
	"github.com/casa-sdk/casa-go/examples/internal/exampletest"
	"github.com/casa-sdk/casa-go/examples/internal/localstore"
)

// home is a sandbox, and a store for its clients.
type home struct {
	*casatest.Server
	store *localstore.Store
}

func newHome(t *testing.T) home {
	exampletest.Point(t, "", "")
	store, err := localstore.Open(
		t.Context(),
		connect.Account{Variable: connect.SandboxKey},
		filepath.Join(t.TempDir(), "store.db"),
	)
	require.NoError(t, err)
	t.Cleanup(store.Close)
	srv := casatest.NewServer()
	t.Cleanup(srv.Close)
	return home{srv, store}
}

func (h home) client(account string) *casa.Client { return h.Client(casa.WithStore(h.store, account)) }

func (h home) doubts(t *testing.T, args ...string) (string, error) {
	var out strings.Builder
	err := run(t.Context(), append(args, "-store", h.store.Path), &out)
	return out.String(), err
}

// idOf returns the ID that is listed beside the quoted title.
func (h home) idOf(t *testing.T, title string) string {
	out, err := h.doubts(t)
	require.NoError(t, err)
	match := regexp.MustCompile(`(?m)^(\w{12})  .*"` + title + `"`).FindStringSubmatch(out)
	require.NotNil(t, match, out)
	return match[1]
}

func TestEveryAccountIsListedAndSettled(t *testing.T) {
	h := newHome(t)
	client := h.client("a model's")
	tools, err := agent.NewToolset(client)
	require.NoError(t, err)
	h.Inject(casatest.Fault{LoseRequest: true})
	_, _ = tools.Call(t.Context(), "create_task", json.RawMessage(`{"title": "Sand"}`))
	h.Inject(casatest.Fault{Tool: "create_task", LoseReply: true})
	paint := func() (*casa.Result, error) {
		return casa.Ensure(t.Context(), h.client("a sync's"), "paint", casa.CreateTaskArgs{Title: "Paint"})
	}
	_, err = paint()
	require.ErrorIs(t, err, casa.ErrOutcomeUnknown)

	taskID := h.Records("task")[0].ID
	out, err := h.doubts(t, "-found", h.idOf(t, "Paint")+"="+taskID)
	require.NoError(t, err)
	assert.Contains(t, out, "Writes in doubt: 1")
	out, err = h.doubts(t, "-not-there", strings.ToUpper(h.idOf(t, "Sand")))
	require.NoError(t, err)
	assert.Contains(t, out, "Writes in doubt: 0")
	assert.Len(t, h.Calls(), 3, "the two writes, and the read of Ensure")

	res, err := paint()
	require.NoError(t, err)
	assert.Equal(t, taskID, res.Created.ID)
	_, err = tools.Call(t.Context(), "create_task", json.RawMessage(`{"title": "Sand"}`))
	require.NoError(t, err)
	assert.Len(t, h.Records("task"), 2)
	require.NoError(t, client.Wait(t.Context()))
}

func TestAVerdictIsForTheSendThatWasListed(t *testing.T) {
	h := newHome(t)
	ctx := casa.ContextWithCorrelationID(t.Context(), "the same each time")
	send := func() {
		h.Inject(casatest.Fault{LoseReply: true})
		_, err := h.client("ours").CreateTask(ctx, casa.CreateTaskArgs{Title: "Paint"}, casa.WithIdempotencyKey("paint"))
		require.ErrorIs(t, err, casa.ErrOutcomeUnknown)
	}
	send()
	first := h.idOf(t, "Paint")
	_, err := h.doubts(t, "-found", first, "-not-there", first)
	require.ErrorContains(t, err, "another verdict")
	_, err = h.doubts(t, "-not-there", first)
	require.NoError(t, err)

	send()
	out, err := h.doubts(t, "-not-there", first)
	require.ErrorContains(t, err, first)
	assert.Contains(t, out, "Writes in doubt: 1")
	assert.NotEqual(t, first, h.idOf(t, "Paint"))
}

func TestItMakesNoStore(t *testing.T) {
	dir := t.TempDir()
	for _, variable := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(variable, dir)
	}
	empty := filepath.Join(dir, "empty.db")
	require.NoError(t, os.WriteFile(empty, nil, 0o600))
	for _, path := range []string{"", filepath.Join(dir, "typo.db"), empty} {
		require.ErrorIs(t, run(t.Context(), []string{"-store", path}, t.Output()), localstore.ErrNoStore)
	}
	require.ErrorContains(t, run(t.Context(), []string{"-store", dir}, t.Output()), "is a folder")
	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, files, 1)
	content, err := os.ReadFile(empty)
	require.NoError(t, err)
	assert.Empty(t, content)
}

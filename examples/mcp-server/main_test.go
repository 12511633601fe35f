package main

import (
	"context"
	"flag"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
	"github.com/casa-sdk/casa-go/examples/internal/exampletest"
)

// newUser gives the test a home folder of its own, with ~/receipts/a.txt in it.
func newUser(t *testing.T) {
	dir := t.TempDir()
	for _, variable := range []string{"HOME", "USERPROFILE", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(variable, dir)
	}
	require.NoError(t, os.Mkdir(filepath.Join(dir, "receipts"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "receipts", "a.txt"), []byte("a"), 0o600))
}

// realAccount returns a sandbox that the server takes for the account of CASA_KEY.
func realAccount(t *testing.T, opts ...casatest.Option) *casatest.Server {
	newUser(t)
	home := exampletest.Sandbox(t, opts...)
	t.Setenv("CASA_SANDBOX_KEY", "")
	t.Setenv("CASA_KEY", home.Key)
	return home
}

// host is a client that cannot ask its user, and the server that it has started.
type host struct {
	*mcp.ClientSession
	t       *testing.T
	sigterm func()
	exited  chan struct{}
}

func start(t *testing.T, args ...string) host {
	s, err := readSettings(args, io.Discard)
	require.NoError(t, err)
	ctx, sigterm := context.WithCancel(t.Context())
	h := host{t: t, sigterm: sigterm, exited: make(chan struct{})}
	near, far := mcp.NewInMemoryTransports()
	go func() {
		defer close(h.exited)
		assert.NoError(t, serve(ctx, s, io.Discard, far))
	}()
	t.Cleanup(func() { <-h.exited })
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil)
	h.ClientSession, err = client.Connect(t.Context(), near, nil)
	require.NoError(t, err)
	return h
}

func (h host) call(name string, args map[string]string) string {
	res, err := h.CallTool(h.t.Context(), &mcp.CallToolParams{Name: name, Arguments: args})
	if err != nil {
		return err.Error()
	}
	return res.Content[0].(*mcp.TextContent).Text
}

func (h host) addTask() string { return h.call("create_task", map[string]string{"title": "Gutters"}) }

func (h host) tools() (names []string) {
	for tool, err := range h.Tools(h.t.Context(), nil) {
		require.NoError(h.t, err)
		names = append(names, tool.Name)
	}
	return names
}

func TestCommandLine(t *testing.T) {
	realAccount(t)
	var help strings.Builder
	_, err := readSettings([]string{"-h"}, &help)
	require.ErrorIs(t, err, flag.ErrHelp)
	assert.Contains(t, help.String(), "-host-approves")

	_, err = readSettings(nil, io.Discard)
	require.ErrorContains(t, err, "CASA_KEY is set, but -real is not")
	_, err = readSettings([]string{"-real", "true", "-read-only"}, io.Discard)
	require.ErrorContains(t, err, "unexpected argument")
	_, err = readSettings([]string{"-real", "-store", "casa.db"}, io.Discard)
	require.ErrorContains(t, err, "-store casa.db is relative")
	_, err = readSettings([]string{"-real", "-tools", " , "}, io.Discard)
	require.ErrorContains(t, err, "names no tool")
	t.Setenv("CASA_KEY", "")
	_, err = readSettings([]string{"-real"}, io.Discard)
	require.ErrorContains(t, err, "set CASA_KEY")
}

func TestFlags(t *testing.T) {
	home := realAccount(t)
	upload := func(args ...string) string {
		h := start(t, append(args, "-real", "-files", "~/receipts")...)
		return h.call("upload_to_files", map[string]string{"files": "a.txt"})
	}
	assert.Contains(t, upload(), "add -host-approves to this server's args")
	assert.Contains(t, upload("-host-approves", "-read-only"), "unknown tool")
	assert.Empty(t, home.Files())

	upload("-host-approves", "-store", "~/elsewhere.db")
	assert.Len(t, home.Files(), 1)
	assert.False(t, home.Activity()[0].OwnerConfirmed, "the server saw nobody agree")
	assert.FileExists(t, filepath.Join(os.Getenv("HOME"), "elsewhere.db"))
}

func TestOnlyTheNamedToolsAreOffered(t *testing.T) {
	realAccount(t)
	h := start(t, "-real", "-tools", "list_tasks, *_task", "-tools", "create_task,read_instructions")
	assert.ElementsMatch(t, []string{"list_tasks", "create_task", "update_task", "read_instructions"}, h.tools())
	assert.NotContains(t, start(t, "-real", "-tools", "list_*").InitializeResult().Instructions, "may have happened")

	for _, name := range []string{"list_task", "attach_file", "list_["} {
		s, err := readSettings([]string{"-real", "-tools", "list_tasks," + name}, io.Discard)
		require.NoError(t, err)
		require.ErrorContains(t, serve(t.Context(), s, io.Discard, nil), `"`+name+`" matches no tool on offer`)
	}
}

func TestAFolderCanBeMountedAfterTheStart(t *testing.T) {
	home := realAccount(t)
	h := start(t, "-real", "-host-approves", "-files", "~/drive")
	upload := func() string { return h.call("upload_to_files", map[string]string{"files": "a.txt"}) }
	h.addTask()
	assert.Len(t, home.Records("task"), 1)
	assert.Regexp(t, "cannot be read at present.*drive", upload())

	require.NoError(t, os.Rename(filepath.Join(os.Getenv("HOME"), "receipts"), filepath.Join(os.Getenv("HOME"), "drive")))
	assert.Contains(t, h.call("read_instructions", nil), `"a.txt"`)
	upload()
	require.Len(t, home.Files(), 1)
	assert.Equal(t, "a", string(home.Files()[0].Data))
}

func TestAHostThatApprovesIsToldToAskEachTime(t *testing.T) {
	realAccount(t)
	marked := func(args ...string) (names []string) {
		for tool, err := range start(t, args...).Tools(t.Context(), nil) {
			require.NoError(t, err)
			if tool.Meta["anthropic/requiresUserInteraction"] == true {
				names = append(names, tool.Name)
			}
		}
		return names
	}
	assert.Empty(t, marked("-real"), "the form is the one question")
	names := marked("-real", "-host-approves")
	assert.Subset(t, names, []string{"run_irrigation_zone", "create_expense"})
	assert.NotContains(t, names, "list_tasks")
}

func TestASandboxSaysWhatItIs(t *testing.T) {
	home := realAccount(t)
	hello := start(t, "-real").InitializeResult()
	assert.Equal(t, "casa", hello.ServerInfo.Name)
	assert.NotContains(t, hello.Instructions, "sandbox")
	assert.Contains(t, hello.Instructions, "(now UTC"+time.Now().Format("-07:00"))

	for _, key := range []string{home.Key, ""} {
		exampletest.Point(t, home.URL, key)
		hello = start(t).InitializeResult()
		assert.Equal(t, "casa-sandbox", hello.ServerInfo.Name)
		assert.Contains(t, hello.Instructions, "not the user's real Casa account")
		assert.Equal(t, key == "", strings.Contains(hello.Instructions, "lost when it stops"))
	}
}

func TestARejectedKeyStopsTheServer(t *testing.T) {
	home := realAccount(t)
	home.RevokeKey(home.Key)
	s, err := readSettings([]string{"-real"}, io.Discard)
	require.NoError(t, err)
	_, transport := mcp.NewInMemoryTransports()
	err = serve(t.Context(), s, io.Discard, transport)
	require.ErrorContains(t, err, "the key in CASA_KEY was rejected")
	assert.NotContains(t, err.Error(), home.Key)
}

func TestOnlyWhatTheKeyMayCallIsOffered(t *testing.T) {
	home := realAccount(t, casatest.WithCatalog(func(tools []casa.CatalogTool) []casa.CatalogTool {
		i := slices.IndexFunc(tools, func(tool casa.CatalogTool) bool { return tool.Name == "update_task" })
		tools[i].Allowed = new(false)
		return tools
	}))
	t.Setenv("CASA_KEY", home.NewKey(casa.ScopeRecordRead, casa.ScopeRecordWrite))
	h := start(t, "-real", "-files", "~/receipts")
	assert.Subset(t, h.tools(), []string{"list_tasks", "create_task"})
	for _, name := range []string{"update_task", "create_folder", "upload_to_files", "read_mind_index"} {
		assert.NotContains(t, h.tools(), name)
	}
}

func TestItStartsWithoutACatalog(t *testing.T) {
	for name, fault := range map[string]casatest.Fault{
		"another shape": {Status: http.StatusOK},
		"an outage":     {Status: http.StatusBadGateway},
		"no answer":     {LoseRequest: true},
		"no quota":      {Status: http.StatusTooManyRequests, RetryAfter: time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			fault.Times = casatest.Always
			home := realAccount(t)
			all := start(t, "-real").tools()
			require.Contains(t, all, "create_expense")
			home.Inject(fault)
			assert.Equal(t, all, start(t, "-real").tools())
		})
	}
}

func TestTheHandshakeDoesNotWaitForCasa(t *testing.T) {
	newUser(t)
	abandoned := make(chan struct{})
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		<-r.Context().Done()
		close(abandoned)
	}))
	t.Cleanup(silent.Close)
	exampletest.Point(t, silent.URL, "any-sandbox-key")

	h := start(t)
	assert.Contains(t, h.tools(), "create_expense")
	select {
	case <-abandoned:
		t.Error("the server answered only after it had given up on Casa")
	default:
	}
}

func TestServersShareTheStoreOnlyForOneAccount(t *testing.T) {
	home := realAccount(t)
	assert.NotContains(t, start(t, "-real").addTask(), "repeat")
	assert.Contains(t, start(t, "-real").addTask(), "repeat")

	t.Setenv("CASA_KEY", home.NewKey(casa.ScopeRecordWrite))
	assert.NotContains(t, start(t, "-real").addTask(), "repeat", "another key may be another account's")

	t.Setenv("CASA_ACCOUNT", "ours")
	assert.NotContains(t, start(t, "-real").addTask(), "repeat")
	t.Setenv("CASA_KEY", home.Key)
	assert.Contains(t, start(t, "-real").addTask(), "repeat")
	assert.Len(t, home.Records("task"), 3)
}

func TestStoppingFinishesAWriteInFlightAndSendsNothingMore(t *testing.T) {
	for name, fault := range map[string]casatest.Fault{
		"in flight": {Delay: 200 * time.Millisecond},
		"waiting":   {Status: http.StatusTooManyRequests, RetryAfter: 30 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			home := realAccount(t)
			h := start(t, "-real")
			fault.Tool = "create_task"
			home.Inject(fault)
			go h.addTask()
			require.Eventually(t, func() bool { return len(home.Calls()) == 2 }, time.Minute, time.Millisecond)
			h.sigterm()
			<-h.exited
			assert.Equal(t, name == "in flight", len(home.Records("task")) == 1)

			retry := start(t, "-real").addTask()
			require.Len(t, home.Records("task"), 1)
			assert.Contains(t, retry, home.Records("task")[0].ID)
		})
	}
}

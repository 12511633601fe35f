package main

import (
	"context"
	"flag"
	"io"
	"log"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/examples/internal/connect"
	"github.com/casa-sdk/casa-go/examples/internal/exampletest"
)

// writes hands each write to the test.
type writes chan string

func (w writes) Write(p []byte) (int, error) {
	w <- string(p)
	return len(p), nil
}

// start runs a sandbox until the test ends, exports what it prints, and returns its log.
func start(t *testing.T, args ...string) writes {
	exampletest.Point(t, "", "")
	out, logged, ended := make(writes, 1), make(writes, 16), make(chan error, 1)
	go func() {
		ended <- serve(t.Context(), args, out, log.New(logged, "", 0))
		close(out)
	}()
	t.Cleanup(func() { assert.NoError(t, <-ended) })
	for line := range strings.Lines(<-out) {
		name, value, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		t.Setenv(name, value)
	}
	require.Contains(t, os.Getenv("CASA_BASE_URL"), "http://127.0.0.1:")
	assert.Contains(t, <-logged, "Serving")
	return logged
}

func open(t *testing.T) *casa.Client {
	conn, err := connect.Open(io.Discard)
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	return conn.Client
}

func TestProgramsShareItsRecords(t *testing.T) {
	logged := start(t, "-addr", ":0", "-key", "made-up")
	assert.Equal(t, "made-up", os.Getenv(connect.SandboxKey))

	file, err := casa.BytesAttachment("a.txt", []byte("a"))
	require.NoError(t, err)
	_, err = open(t).CreateTask(t.Context(), casa.CreateTaskArgs{Title: "Oil the hinges"}, casa.WithAttachments(file))
	require.NoError(t, err)
	assert.Equal(t, "create_task: 200 OK (files: 1)\n", <-logged)

	res, err := open(t).ListTasks(t.Context(), casa.ListTasksArgs{})
	require.NoError(t, err)
	assert.Contains(t, res.Text, "Oil the hinges")
	assert.Contains(t, res.Text, "Test the smoke alarms")
}

func TestTheLogRepeatsNothingThatACallerWrote(t *testing.T) {
	const secret = "a_real_key"
	logged := start(t)
	_, err := open(t).ListTasks(t.Context(), casa.ListTasksArgs{Home: secret}, casa.WithCorrelationID(secret))
	require.NoError(t, err)
	assert.Equal(t, "list_tasks: refused\n", <-logged)

	_, err = open(t).Call(t.Context(), secret, nil)
	require.ErrorIs(t, err, casa.ErrUnknownTool)
	assert.Equal(t, "(no such tool): 404 Not Found\n", <-logged)

	t.Setenv(connect.SandboxKey, secret)
	_, err = open(t).Catalog(t.Context())
	require.ErrorIs(t, err, casa.ErrUnauthorized)
	assert.Equal(t, "catalog: 401 Unauthorized\n", <-logged)
}

func TestRefusedKeys(t *testing.T) {
	exampletest.Point(t, "", "spare-key")
	t.Setenv(connect.RealKey, "real-key")
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for key, want := range map[string]string{
		"real-key": "real account", "spare-key": "real account", "two words": "only letters",
	} {
		var out strings.Builder
		err := serve(ended, []string{"-key", key}, &out, log.New(&out, "", 0))
		require.ErrorContains(t, err, want)
		assert.NotContains(t, out.String()+err.Error(), key)
	}
	assert.ErrorIs(t, serve(ended, []string{"-h"}, io.Discard, nil), flag.ErrHelp)
}

func TestOnlyLoopbackAddressesAreTaken(t *testing.T) {
	for _, text := range []string{"4010", ":4010", "localhost:4010", "127.0.0.1:4010", "http://localhost:4010/"} {
		addr, err := loopbackAddr(text)
		require.NoError(t, err)
		assert.Equal(t, "127.0.0.1:4010", addr.String())
	}
	for _, text := range []string{
		"0.0.0.0:4010", "[::]:4010", "192.0.2.1:4010", "example.com:4010", "localhost", "70000", "",
	} {
		_, err := loopbackAddr(text)
		assert.ErrorContains(t, err, "loopback", text)
	}
}

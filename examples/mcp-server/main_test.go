package main

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/examples/internal/exampletest"
)

// upload starts the server with those flags, and has a client that cannot ask its user store a file.
func upload(t *testing.T, args ...string) (*mcp.CallToolResult, error) {
	folder := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(folder, "a.txt"), []byte("a"), 0o600))
	near, far := mcp.NewInMemoryTransports()
	done := make(chan error)
	go func() { done <- serve(t.Context(), append(args, "-files", folder), io.Discard, far) }()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), near, nil)
	require.NoError(t, err)
	defer func() {
		require.NoError(t, session.Close())
		require.NoError(t, <-done)
	}()
	return session.CallTool(t.Context(), &mcp.CallToolParams{Name: "upload_to_files", Arguments: map[string]string{"files": "a.txt"}})
}

func TestFlags(t *testing.T) {
	home := exampletest.Sandbox(t)
	t.Setenv("CASA_SANDBOX_KEY", "")
	require.ErrorContains(t, serve(t.Context(), []string{"-real"}, io.Discard, nil), "set CASA_KEY")
	require.ErrorContains(t, serve(t.Context(), []string{"-real", "true", "-read-only"}, io.Discard, nil), "unexpected argument")
	t.Setenv("CASA_KEY", home.Key)

	res, err := upload(t, "-host-approves")
	require.NoError(t, err)
	assert.False(t, res.IsError, "on its own sandbox")

	res, err = upload(t, "-real")
	require.NoError(t, err)
	assert.True(t, res.IsError, "nobody could be asked")

	_, err = upload(t, "-real", "-host-approves", "-read-only")
	require.ErrorContains(t, err, "unknown tool")
	assert.Empty(t, home.Calls())

	_, err = upload(t, "-real", "-host-approves")
	require.NoError(t, err)
	assert.Len(t, home.Files(), 1)
}

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa/casatest"
	"github.com/casa-sdk/casa-go/examples/internal/exampletest"
)

func TestSamples(t *testing.T) {
	exampletest.Point(t, "", "")
	var out strings.Builder
	require.NoError(t, run(t.Context(), nil, &out))
	for _, want := range []string{"100%", "stored: 7", "skipped: 1", "it is empty"} {
		assert.Contains(t, out.String(), want)
	}
}

func TestEveryFileIsAccountedFor(t *testing.T) {
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(folder, "2026"), samples()))
	require.NoError(t, os.WriteFile(filepath.Join(folder, ".DS_Store"), []byte("a"), 0o600))
	srv := exampletest.Sandbox(t)
	srv.Inject(casatest.Fault{LoseReply: true})

	var out strings.Builder
	require.Error(t, run(t.Context(), []string{folder}, &out))
	for _, want := range []string{"stored: 2", "skipped: 2", "unknown: 5"} {
		assert.Contains(t, out.String(), want)
	}
	assert.Len(t, srv.Calls(), 2)
	assert.Len(t, srv.Files(), 7)

	srv.Deny("", "tools.files", "create")
	require.Error(t, run(t.Context(), []string{folder}, &out))
	assert.Contains(t, out.String(), "refused: 7")
	require.ErrorIs(t, run(t.Context(), []string{filepath.Join(folder, "missing")}, &out), os.ErrNotExist)
}

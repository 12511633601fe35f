package main

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa/casatest"
	"github.com/casa-sdk/casa-go/examples/internal/exampletest"
)

// folderOf takes paths and their contents in turn.
func folderOf(t *testing.T, files ...string) string {
	folder, dir := fstest.MapFS{}, t.TempDir()
	for i := 0; i < len(files); i += 2 {
		folder[files[i]] = &fstest.MapFile{Data: []byte(files[i+1])}
	}
	require.NoError(t, os.CopyFS(dir, folder))
	return dir
}

// program returns the example with a store of its own.
func program(t *testing.T) func(args ...string) (string, error) {
	store := filepath.Join(t.TempDir(), "store.db")
	return func(args ...string) (string, error) {
		var out strings.Builder
		err := run(t.Context(), append(args, "-store", store), &out)
		return out.String(), err
	}
}

func stored(srv *casatest.Server) (names []string) {
	for _, file := range srv.Files() {
		names = append(names, file.Name)
	}
	return names
}

func TestSamplesAndFlags(t *testing.T) {
	exampletest.Point(t, "", "")
	receipts := program(t)
	out, err := receipts()
	require.NoError(t, err)
	assert.Equal(t, 2, strings.Count(out, "100%\rstored: "))
	_, err = receipts("-h")
	require.ErrorIs(t, err, flag.ErrHelp)
	_, err = receipts("-real")
	require.ErrorContains(t, err, "CASA_KEY")
	_, err = receipts(filepath.Join(t.TempDir(), "missing"))
	require.ErrorIs(t, err, os.ErrNotExist)
}

func TestEachFileIsStoredOnce(t *testing.T) {
	exampletest.OnVirtualTime(t, func(t *testing.T, srv *casatest.Server) {
		receipts := program(t)
		dir := folderOf(t, "2025/scan.pdf", "old", "2026/scan.pdf", "new", "copy.pdf", "new",
			"Thumbs.db", "1", "2026/Desktop.ini", "2", "~$budget.xlsx", "3", ".DS_Store", "4", ".git/config", "5", "__MACOSX/scan.pdf", "6")
		for _, folder := range []string{dir, dir, filepath.Join(dir, "2026"), folderOf(t, "renamed.pdf", "old")} {
			_, err := receipts(folder)
			require.NoError(t, err)
			t.Setenv("CASA_HOME", casatest.DefaultHome)
		}
		assert.Equal(t, []string{"2025 - scan.pdf", "2026 - scan.pdf"}, stored(srv))
		assert.Len(t, srv.Calls(), 2)
	})
}

func TestTwoHomesEachGetTheFile(t *testing.T) {
	exampletest.OnVirtualTime(t, func(t *testing.T, srv *casatest.Server) {
		receipts := program(t)
		for _, home := range []string{"Town", "Cabin", "Town"} {
			t.Setenv("CASA_HOME", home)
			_, err := receipts(folderOf(t, "policy.pdf", "both"))
			require.NoError(t, err)
		}
		assert.Len(t, srv.Files(), 2)
	}, casatest.WithHomes("Town", "Cabin"))
}

func TestAFileThatIsLeftOutFailsTheRun(t *testing.T) {
	exampletest.OnVirtualTime(t, func(t *testing.T, srv *casatest.Server) {
		receipts := program(t)
		out, err := receipts(folderOf(t, "a-photo.jpg", strings.Repeat("x", 12<<20), "b.pdf", "paid"))
		require.Error(t, err)
		assert.Contains(t, out, `left out: "a-photo.jpg"`)
		assert.Equal(t, []string{"b.pdf"}, stored(srv))

		srv.Deny("", "tools.files", "create")
		out, err = receipts(folderOf(t, "c.pdf", "due"))
		require.Error(t, err)
		assert.Contains(t, out, "was refused")
	})
}

func TestAnOutageStopsTheRunAndIsSettled(t *testing.T) {
	exampletest.OnVirtualTime(t, func(t *testing.T, srv *casatest.Server) {
		receipts := program(t)
		dir := folderOf(t, "a.pdf", "a", "b.pdf", "b", "c.pdf", "c", "d.pdf", "d")
		srv.Inject(casatest.Fault{LoseReply: true})
		srv.Inject(casatest.Fault{Status: 503, Times: 2})
		_, err := receipts(dir)
		require.ErrorContains(t, err, "in a row")
		calls := srv.Calls()
		require.Len(t, calls, maxFailures)

		out, err := receipts(dir)
		require.ErrorContains(t, err, "-not-there")
		assert.Contains(t, out, `"b.pdf": its upload with the correlation ID `+calls[1].CorrelationID)
		_, err = receipts("-found", calls[0].CorrelationID, "-not-there", calls[1].CorrelationID, "-not-there", calls[2].CorrelationID, dir)
		require.NoError(t, err)
		assert.Equal(t, []string{"a.pdf", "d.pdf", "b.pdf", "c.pdf"}, stored(srv))
	})
}

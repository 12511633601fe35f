package agent_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
)

func TestOnlyOfferedFilesCanBeAttached(t *testing.T) {
	root := t.TempDir()
	folder := filepath.Join(root, "offered")
	require.NoError(t, os.CopyFS(folder, receipts()))
	for _, name := range []string{"private.txt", "offered/.env"} {
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte("private"), 0o600))
	}
	require.NoError(t, os.Symlink(filepath.Join(root, "private.txt"), filepath.Join(folder, "link.txt")))
	require.NoError(t, os.Symlink(root, filepath.Join(folder, "up")))

	srv := sandbox(t)
	ts := toolset(t, srv.Client(), agent.WithoutApproval(), agent.WithFiles(os.DirFS(folder)))
	for _, name := range []string{"../private.txt", filepath.ToSlash(root) + "/private.txt", "link.txt", "up/private.txt", ".env", "", "boiler.pdf"} {
		assert.Contains(t, call(t, ts, "upload_to_files", `{"files":["`+name+`"]}`).Text, `is not on offer; these are: ["2026/boiler.pdf"]`)
	}
	for args, want := range map[string]string{
		`{}`:                                  "at least one",
		`{"files":["2026"]}`:                  "it is a folder",
		`{"files":[{"name":"a"}]}`:            "list of file names",
		`{"files":["a","b","c","d","e","f"]}`: "at most 5",
		`{"files":["2026/boiler.pdf","2026/boiler.pdf"]}`: "twice",
	} {
		assert.Contains(t, call(t, ts, "upload_to_files", args).Text, want)
	}
	assert.Empty(t, srv.Calls())

	require.NoError(t, call(t, ts, "upload_to_files", `{"files":"./2026/boiler.pdf","folder":"finance / expenses & receipts"}`).Err)
	assert.Equal(t, "boiler.pdf", srv.Files()[0].Name)
	assert.Equal(t, string(casa.FolderFinanceExpensesReceipts), srv.Files()[0].Folder)
}

func TestThisTurnsAttachments(t *testing.T) {
	photo, err := casa.BytesAttachment("leak.txt", []byte("drip"))
	require.NoError(t, err)
	srv := sandbox(t)
	ts := toolset(t, srv.Client(), agent.WithAttachments(photo), agent.WithTools("create_task"))
	assert.Contains(t, string(ts.Tools()[0].InputSchema), `"enum":["leak.txt"]`)
	require.NoError(t, call(t, ts, "create_task", `{"title":"Fix the leak","files":["leak.txt"]}`).Err)
	assert.Equal(t, "drip", string(srv.Files()[0].Data))
}

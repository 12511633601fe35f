package agent_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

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
	absolute := filepath.ToSlash(root) + "/private.txt"
	for _, name := range []string{"../private.txt", absolute, "link.txt", "up/private.txt", ".env", "boiler.pdf"} {
		out := call(t, ts, "upload_to_files", `{"files":["`+name+`"]}`)
		assert.Contains(t, out.Text, `is not on offer; these are: ["2026/boiler.pdf"]`)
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

	const args = `{"files":"./2026/boiler.pdf","folder":"finance / expenses & receipts"}`
	require.NoError(t, call(t, ts, "upload_to_files", args).Err)
	assert.Equal(t, "boiler.pdf", srv.Files()[0].Name)
	assert.Equal(t, string(casa.FolderFinanceExpensesReceipts), srv.Files()[0].Folder)
}

func TestThisTurnsAttachments(t *testing.T) {
	photo, err := casa.BytesAttachment("leak.txt", []byte("drip"))
	require.NoError(t, err)
	srv := sandbox(t)
	ts := toolset(t, srv.Client(), agent.WithAttachments(photo), agent.WithTools("create_task"))
	assert.Contains(t, ts.Instructions(), `"leak.txt"`)
	require.NoError(t, call(t, ts, "create_task", `{"title":"Fix the leak","files":["leak.txt"]}`).Err)
	assert.Equal(t, "drip", string(srv.Files()[0].Data))
}

func TestAFileIsFoundByTheNameThatAReaderSees(t *testing.T) {
	folder := fstest.MapFS{}
	for _, name := range []string{
		"a\u0301gua.pdf", "Cac\u0327a/Ana’s list – 2.txt", "Screenshot 9.41\u202fAM.png", "IMG_1.JPG",
		"Deed.pdf", "deed.pdf", "avó.pdf", "e\u0301 x.txt", "é\u00a0x.txt",
	} {
		folder[name] = &fstest.MapFile{Data: []byte(name)}
	}
	srv := sandbox(t)
	ts := toolset(t, srv.Client(), agent.WithoutApproval(), agent.WithFiles(folder))
	for written, found := range map[string]string{
		"água.pdf":                "a\u0301gua.pdf",
		"Caça/Ana's list - 2.txt": "Cac\u0327a/Ana’s list – 2.txt",
		"Screenshot 9.41 AM.png":  "Screenshot 9.41\u202fAM.png",
		" img_1.jpg":              "IMG_1.JPG",
		"deed.pdf":                "deed.pdf",
	} {
		require.NoError(t, call(t, ts, "upload_to_files", `{"files":["`+written+`"]}`).Err, written)
		files := srv.Files()
		assert.Equal(t, found, string(files[len(files)-1].Data))
	}
	for args, want := range map[string]string{
		`["DEED.pdf"]`:              "could be any of",
		`["é x.txt"]`:               `"e\u0301 x.txt"`,
		`["avô.pdf"]`:               "not on offer",
		`["IMG_1.JPG","img_1.jpg"]`: "twice",
	} {
		assert.Contains(t, call(t, ts, "upload_to_files", `{"files":`+args+`}`).Text, want)
	}
	assert.Len(t, srv.Files(), 5)
}

func TestUploadsWithOneNameGetDistinctNames(t *testing.T) {
	srv := sandbox(t)
	ts := toolset(t, srv.Client(), agent.WithoutApproval(),
		agent.WithAttachments(photo("image.jpg", "one"), photo("image.jpg", "two"), photo("Image.jpg", "three")))
	assert.Contains(t, ts.Instructions(), `"image.jpg", "image (2).jpg", "Image (3).jpg"`)
	require.NoError(t, call(t, ts, "upload_to_files", `{"files":["image (2).jpg"]}`).Err)
	assert.Equal(t, "two", string(srv.Files()[0].Data))
}

func TestAFileCanBeCalledUnknown(t *testing.T) {
	for _, offer := range []agent.Option{
		agent.WithAttachments(photo("Unknown", "scan")),
		agent.WithFiles(fstest.MapFS{"Unknown": {Data: []byte("scan")}}),
	} {
		srv := sandbox(t)
		ts := toolset(t, srv.Client(), offer)
		require.NoError(t, call(t, ts, "create_task", `{"title":"a","files":["Unknown"]}`).Err)
		require.NoError(t, call(t, ts, "create_task", `{"title":"b","files":["none"]}`).Err)
		assert.Len(t, srv.Files(), 1)
	}
}

func TestAnEndlessFileNameIsRefusedUnread(t *testing.T) {
	ts := toolset(t, sandbox(t).Client(), agent.WithFiles(receipts()))
	out := call(t, ts, "create_task", `{"title":"a","files":["`+strings.Repeat("é", 100_000)+`"]}`)
	assert.Contains(t, out.Text, "limit of 4096 bytes")
}

func TestAskingAPersonCopiesAFileOnce(t *testing.T) {
	const size = 8 << 20
	large := photo("a.jpg", strings.Repeat("x", size))
	ts := toolset(t, sandbox(t).Client(), (&person{}).option(), agent.WithAttachments(large))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	require.ErrorIs(t, call(t, ts, "upload_to_files", `{"files":["a.jpg"]}`).Err, agent.ErrDeclined)
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(size*3/2))
}

func TestAGivenFileHidesNoFolderFileOfItsName(t *testing.T) {
	srv, folder := sandbox(t), agent.WithFiles(fstest.MapFS{"bill.pdf": {Data: []byte("folder")}})
	replica := replicas(t, srv, casa.NewMemoryStore())
	ts := replica(folder, agent.WithAttachments(photo("bill.pdf", "given")))
	assert.Contains(t, ts.Instructions(), `"bill.pdf", "./bill.pdf"`)
	request := ask(t, ts, "upload_to_files", `{"files":["bill.pdf","./bill.pdf"]}`)
	require.NoError(t, approve(t, replica(folder), request.ID).Err)
	require.Len(t, srv.Files(), 2)
	assert.Equal(t, "given", string(srv.Files()[0].Data))
	assert.Equal(t, "folder", string(srv.Files()[1].Data))
	assert.Equal(t, "bill.pdf", srv.Files()[1].Name)
}

func TestAListOfNamesCanComeAsAString(t *testing.T) {
	srv := sandbox(t)
	ts := toolset(t, srv.Client(), agent.WithAttachments(photo("a.jpg", "x"), photo("[1].jpg", "y")))
	require.NoError(t, call(t, ts, "create_task", `{"title":"a","files":"[\"a.jpg\", \"[1].jpg\"]"}`).Err)
	require.NoError(t, call(t, ts, "create_task", `{"title":"b","files":"[1].jpg"}`).Err)
	assert.Len(t, srv.Files(), 3)
}

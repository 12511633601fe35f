package main

import (
	"archive/zip"
	"flag"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
	"github.com/casa-sdk/casa-go/examples/internal/bulk/bulktest"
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

// pdf returns the smallest content that passes for a complete PDF file.
func pdf(text string) string { return "%PDF-1.7\n" + text + "\n%%EOF\n" }

// program returns the example with a store of its own.
func program(t *testing.T) func(args ...string) (string, error) {
	return withStore(t, filepath.Join(t.TempDir(), "store.db"))
}

func withStore(t *testing.T, store string) func(args ...string) (string, error) {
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
		dir := folderOf(t, "2025/scan.pdf", pdf("old"), "2026/scan.pdf", pdf("new"), "copy.pdf", pdf("new"),
			"Thumbs.db", "1", "2026/Desktop.ini", "2", "~$budget.xlsx", "3", ".DS_Store", "4", ".git/config", "5")
		for _, folder := range []string{dir, dir, filepath.Join(dir, "2026"), folderOf(t, "renamed.pdf", pdf("old"))} {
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
			_, err := receipts(folderOf(t, "policy.pdf", pdf("both")))
			require.NoError(t, err)
		}
		assert.Len(t, srv.Files(), 2)
	}, casatest.WithHomes("Town", "Cabin"))
}

func TestAFileThatIsLeftOutFailsTheRun(t *testing.T) {
	exampletest.OnVirtualTime(t, func(t *testing.T, srv *casatest.Server) {
		receipts := program(t)
		out, err := receipts(folderOf(t, "a-photo.jpg", strings.Repeat("x", 12<<20), "b.pdf", pdf("paid")))
		require.Error(t, err)
		assert.Contains(t, out, `left out: "a-photo.jpg"`)
		assert.Equal(t, []string{"b.pdf"}, stored(srv))

		srv.Deny("", "tools.files", "create")
		out, err = receipts(folderOf(t, "c.pdf", pdf("due")))
		require.Error(t, err)
		assert.Contains(t, out, "was refused")
	})
}

func TestAnOutageStopsTheRunAndIsSettled(t *testing.T) {
	exampletest.OnVirtualTime(t, func(t *testing.T, srv *casatest.Server) {
		store := filepath.Join(t.TempDir(), "store.db")
		receipts := withStore(t, store)
		dir := folderOf(t, "a.pdf", pdf("a"), "b.pdf", pdf("b"), "c.pdf", pdf("c"), "d.pdf", pdf("d"), "e.pdf", pdf("e"))
		srv.Inject(casatest.Fault{LoseReply: true})
		srv.Inject(casatest.Fault{Status: 503, Times: 2})
		out, err := receipts(dir)
		require.ErrorIs(t, err, casa.ErrUnavailable)
		require.ErrorContains(t, err, "safe to run again")
		assert.NotContains(t, out, "e.pdf")

		out, err = receipts(dir)
		require.ErrorContains(t, err, "examples/doubts -store")
		assert.Regexp(t, `in doubt: .*b\.pdf`, out)
		bulktest.Settle(t, store, srv.Calls()[0].CorrelationID)
		_, err = receipts(dir)
		require.NoError(t, err)
		assert.Equal(t, []string{"a.pdf", "d.pdf", "e.pdf", "b.pdf", "c.pdf"}, stored(srv))
	})
}

func TestUnfinishedFilesAreSkipped(t *testing.T) {
	exampletest.OnVirtualTime(t, func(t *testing.T, srv *casatest.Server) {
		files := []string{"placeholder.pdf", "", "paused.pdf", "%PDF-1.7 page 1", "paused.jpg", "\xff\xd8\xff\xe0 rows"}
		for _, name := range []string{
			"a.pdf.crdownload", "a.pdf.part", "a.pdf.PARTIAL", "a.pdf.download/a.pdf", "scan.tmp",
			"a.txt~", "#a.txt#", "~WRL0001.docx",
			"a.docx.sb-0a1b2c3d-Xy12Zq", "big.pdf", "big.pdf.aria2", "growing.txt", "store.db-wal",
		} {
			files = append(files, name, name)
		}
		dir := folderOf(t, append(files, "spare part.pdf", "%PDF-1.7 page 1 %%EOF\n", "download/#12 temp.txt", "paid")...)
		time.AfterFunc(time.Second, func() {
			assert.NoError(t, os.WriteFile(filepath.Join(dir, "growing.txt"), []byte("the whole of the text"), 0o600))
		})
		receipts := program(t)
		out, err := receipts(dir)
		require.NoError(t, err)
		assert.Equal(t, []string{"download - #12 temp.txt", "spare part.pdf"}, stored(srv))
		assert.Equal(t, len(files)/2, strings.Count(out, "skipped: "))
		assert.Contains(t, out, `"growing.txt" is still being written`)

		_, err = receipts(dir)
		require.NoError(t, err)
		require.Len(t, srv.Files(), 3)
		assert.Equal(t, "the whole of the text", string(srv.Files()[2].Data))
	})
}

func TestAnApprovalSendsOnlyWhatThePlanShowed(t *testing.T) {
	exampletest.OnVirtualTime(t, func(t *testing.T, srv *casatest.Server) {
		t.Setenv("CASA_KEY", srv.Key)
		dir := folderOf(t, "a.txt", "a", "b.txt", "b", "huge.txt", strings.Repeat("x", 12<<20))
		bulktest.Keyboard(t, func() io.Reader {
			for _, name := range []string{"b.txt", "late.txt"} {
				require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(name), 0o600))
			}
			return strings.NewReader("y\n")
		})
		out, err := program(t)("-real", dir)
		require.Error(t, err)
		assert.Contains(t, out, "Writes in all: 2")
		assert.Equal(t, 1, strings.Count(out, "stored: "))
		assert.Equal(t, []string{"a.txt"}, stored(srv))
	})
}

func TestARenamedHomeGetsNoFileTwice(t *testing.T) {
	exampletest.OnVirtualTime(t, func(t *testing.T, srv *casatest.Server) {
		receipts, dir := program(t), folderOf(t, "a.txt", "a")
		t.Setenv("CASA_KEY", srv.Key)
		t.Setenv("CASA_HOME", "Old")
		bulktest.Type(t, "no\n")
		_, err := receipts("-real", "-yes", dir)
		require.NoError(t, err)
		srv.RenameHome("Old", "New")
		t.Setenv("CASA_HOME", "New")
		_, err = receipts("-real", dir)
		require.ErrorContains(t, err, "nothing was sent")
		_, err = receipts("-real", "-former-home", "Old", dir)
		require.NoError(t, err)
		assert.Len(t, srv.Files(), 1)
	}, casatest.WithHomes("Old"))
}

func docx(t *testing.T) string {
	var content strings.Builder
	archive := zip.NewWriter(&content)
	for _, name := range []string{"[Content_Types].xml", "word/document.xml"} {
		_, err := archive.Create(name)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return content.String()
}

func TestOnlyDocumentsAndPicturesAreStored(t *testing.T) {
	wanted := map[string]string{
		"#12 Elm St/roof.PDF": pdf("roof"),
		"bank.xls":            "<html><table><tr><td>41.50</td></tr></table></html>",
		"lease.docx":          docx(t),
		"misnamed.jpg":        "\x89PNG\r\n\x1a\n\x00\x00IEND",
		"notepad.txt":         "\xff\xfeP\x00a\x00i\x00d\x00",
		"photo.jpeg":          "\xff\xd8\xff\xe0\x00 rows \xff\xd9",
		"plumber.txt":         "MZ Plumbing, paid",
		"shop.eml":            "From: shop@example.com\r\nSubject: Your receipt\r\n\r\nPaid.",
	}
	unwanted := map[string]string{
		"roof.pdf\uf03aZone.Identifier": "[ZoneTransfer]\r\nZoneId=3",
		"._roof.pdf":                    "\x00\x05\x16\x07",
		"backup.zip":                    docx(t),
		"login.pdf":                     "<!DOCTYPE html><html>Please sign in.</html>",
		"program.txt":                   "\x7fELF\x02\x01\x01\x00",
		"random.jpg":                    "\x01\x02\x03\x00",
		"tour.mov":                      strings.Repeat("x", 12<<20),
		".tour.mov.icloud":              "bplist00",
		".plumber.txt.icloud":           "bplist00",
	}
	if runtime.GOOS != "windows" {
		unwanted["roof.pdf:Zone.Identifier"] = "[ZoneTransfer]\r\nZoneId=3"
	}
	for _, folder := range []string{
		"@Recycle", "2026/#recycle", "$RECYCLE.BIN", "@eaDir", "#snapshot", "~snapshot", ".Trash-1000", "__MACOSX",
		"System Volume Information", "lost+found", "Network Recycle Bin 1", "trashbox",
	} {
		unwanted[folder+"/deleted.pdf"] = pdf(folder)
	}
	exampletest.OnVirtualTime(t, func(t *testing.T, srv *casatest.Server) {
		var files, names []string
		for name, content := range wanted {
			files = append(files, name, content)
			names = append(names, strings.ReplaceAll(name, "/", " - "))
		}
		for name, content := range unwanted {
			files = append(files, name, content)
		}
		out, err := program(t)(folderOf(t, files...))
		require.NoError(t, err, out)
		assert.ElementsMatch(t, names, stored(srv))
		assert.Equal(t, len(unwanted), strings.Count(out, "skipped: "), out)
	})
}

func TestACloudPlaceholderFailsTheRun(t *testing.T) {
	for _, name := range []string{".boiler.pdf.icloud", "2026/boiler.JPG.nextcloud", "2025.cloudf"} {
		exampletest.OnVirtualTime(t, func(t *testing.T, srv *casatest.Server) {
			dir := folderOf(t, name, "bplist00", "roof.pdf", pdf("roof"))
			for _, args := range [][]string{{dir, "-dry-run"}, {dir}} {
				out, err := program(t)(args...)
				require.ErrorContains(t, err, "not finished")
				assert.Contains(t, out, `left out: "`+name+`": it is a cloud drive's placeholder`)
			}
			assert.Equal(t, []string{"roof.pdf"}, stored(srv))
		})
	}
}

func TestAFolderIsFoundAsAnotherSystemSpellsIt(t *testing.T) {
	exampletest.OnVirtualTime(t, func(t *testing.T, srv *casatest.Server) {
		dir := folderOf(t, "Foga\u0303o/2026/ga\u0301s.pdf", pdf("gas"))
		_, err := program(t)(filepath.Join(dir, "Fog\u00e3o\\2026\\"))
		require.NoError(t, err)
		assert.Equal(t, []string{"ga\u0301s.pdf"}, stored(srv))
	})
}

func TestANameThatIsNotUTF8IsLeftOutWithTheCause(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("other systems do not allow such names")
	}
	exampletest.OnVirtualTime(t, func(t *testing.T, srv *casatest.Server) {
		dir := folderOf(t, "roof.pdf", pdf("roof"))
		require.NoError(t, os.WriteFile(filepath.Join(dir, "g\xe1s.pdf"), []byte(pdf("gas")), 0o600))
		require.NoError(t, os.Mkdir(filepath.Join(dir, "Fog\xe3o"), 0o700))
		out, err := program(t)(dir)
		require.Error(t, err)
		assert.Equal(t, 2, strings.Count(out, "its name is not UTF-8"), out)
		assert.Equal(t, []string{"roof.pdf"}, stored(srv))
	})
}

package casa_test

import (
	"archive/zip"
	"bytes"
	"crypto/rand"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
)

func tempFile(t *testing.T, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}

// zipOf returns an archive whose second entry lies past the bytes that detection sees.
func zipOf(t *testing.T, names ...string) string { return archive(t, 5000, names) }

func smallZipOf(t *testing.T, names ...string) string { return archive(t, 10, names) }

func archive(t *testing.T, entrySize int64, names []string) string {
	var buf bytes.Buffer
	w := zip.NewWriter(&buf)
	for _, name := range names {
		entry, err := w.Create(name)
		require.NoError(t, err)
		require.NoError(t, errOf(io.CopyN(entry, rand.Reader, entrySize)))
	}
	require.NoError(t, w.Close())
	return buf.String()
}

func TestMIMETypes(t *testing.T) {
	const office = "application/vnd.openxmlformats-officedocument."
	for _, tc := range []struct{ name, content, want string }{
		{"scan", "%PDF-1.7\n", "application/pdf"},
		{"IMG_0001.JPEG", "\xff\xd8\xff\xe1\x00\x10Exif", "image/jpeg"},
		{"IMG_0002.HEIC", "\x00\x00\x00\x18ftypheic\x00\x00\x00\x00mif1heic", "image/heic"},
		{"renamed.jpg", "\x89PNG\r\n\x1a\n\x00\x00\x00\x0dIHDR", "image/png"},
		{"fax.tif", "II*\x00\x08\x00\x00\x00", "image/tiff"},
		{"lease.docx", zipOf(t, "docProps/thumbnail.jpeg", "word/document.xml"), office + "wordprocessingml.document"},
		{"budget.XLSX", zipOf(t, "docProps/app.xml", "xl/workbook.xml"), office + "spreadsheetml.sheet"},
		{"photos.zip", zipOf(t, "a.jpg"), "application/zip"},
		{"old.doc", "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + strings.Repeat("\x00", 600), "application/msword"},
		{"bank.csv", "data;valor\r\n01/02;12,50\r\ncaf\xe9;3\r\n", "text/csv"},
		{"excel.csv", "\xff\xfea\x00,\x00b\x00", "text/csv"},
		{"notes.txt", "eggs, milk\nrice, beans\n", "text/plain"},
		{"sign-in.pdf", "<!DOCTYPE html><html></html>", "text/html"},
		{"visit.ics", "BEGIN:VCALENDAR\r\n", "text/calendar"},
		{"lease.pages", zipOf(t, "Index/Document.iwa"), "application/vnd.apple.pages"},
		{"budget.numbers", zipOf(t, "Index/Document.iwa"), "application/vnd.apple.numbers"},
		{"tour.key", zipOf(t, "Index/Document.iwa"), "application/vnd.apple.keynote"},
		{"router.key", "a line of text\n", "text/plain"},
		{"budget.xlsm", zipOf(t, "[Content_Types].xml", "xl/workbook.xml"), "application/vnd.ms-excel.sheet.macroEnabled.12"},
		{"small.xlsm", smallZipOf(t, "[Content_Types].xml", "xl/workbook.xml"),
			"application/vnd.ms-excel.sheet.macroEnabled.12"},
		{"letter.dotx", smallZipOf(t, "[Content_Types].xml", "word/document.xml"), office + "wordprocessingml.template"},
		{"renamed.xlsm", smallZipOf(t, "[Content_Types].xml", "word/document.xml"), office + "wordprocessingml.document"},
		{"locked.xlsx", "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + strings.Repeat("\x00", 600), office + "spreadsheetml.sheet"},
		{"archive.txt", zipOf(t, "a.jpg"), "application/zip"},
		{"IMG_0003.DNG", "II*\x00\x08\x00\x00\x00", "image/x-adobe-dng"},
		{"quote.txt", "MZ Plumbing\r\n240.00\r\n", "text/plain"},
		{"quote", "MZ Plumbing\n", "text/plain"},
		{"cars.csv", "BMW,2019\nSubaru,2021\n", "text/csv"},
		{"tags.md", "ID3 tags of the doorbell's tunes\n", "text/markdown"},
		{"help.txt", "A PDF starts with %PDF-1.7\n", "text/plain"},
		{"scan.txt", "%PDF-1.7\n", "application/pdf"},
		{"setup.txt", "MZ\x90\x00\x03\x00\x00\x00", "application/vnd.microsoft.portable-executable"},
		{"bank.qfx", "OFXHEADER:100\r\nDATA:OFXSGML\r\n", "application/vnd.intu.qfx"},
		{"plan.svg", `<svg xmlns="http://www.w3.org/2000/svg"></svg>`, "image/svg+xml"},
		{"blob", "\x00\x01\x02\x03\x04\xfe", "application/octet-stream"},
	} {
		file, err := casa.BytesAttachment(tc.name, []byte(tc.content))
		require.NoError(t, err)
		assert.Equal(t, tc.want, file.MIMEType, tc.name)
	}
}

func TestEveryConstructorStoresTheBaseNameAndTheBytes(t *testing.T) {
	const name = `nota «água» 領収書 & co.pdf`
	data := []byte("%PDF-1.7 receipt")
	buffer := bytes.Clone(data)
	var files []casa.Attachment
	keep := func(file casa.Attachment, err error) {
		require.NoError(t, err)
		files = append(files, file)
	}
	keep(casa.FileAttachment(tempFile(t, name, data)))
	keep(casa.BytesAttachment(`C:\Users\ana\`+name, buffer))
	keep(casa.ReaderAttachment("/home/ana/"+name, iotest.OneByteReader(bytes.NewReader(data))))
	keep(casa.FSAttachment(fstest.MapFS{"in/" + name: {Data: data}}, "in/"+name))
	clear(buffer)
	files = append(files, files[0])
	files[4].Filename, files[4].MIMEType = "private/other.bin", "application/x-mine"

	srv := sandbox(t)
	require.NoError(t,
		write(t.Context(), srv.Client(), casa.WithAttachments(files[:2]...), casa.WithAttachments(files[2:]...)))
	var got []string
	for _, f := range srv.Files() {
		assert.Equal(t, data, f.Data)
		got = append(got, f.Name+" "+f.MIMEType)
	}
	assert.Equal(t, append(slices.Repeat([]string{name + " application/pdf"}, 4), "other.bin application/x-mine"), got)
}

func TestRelativePathSurvivesChdir(t *testing.T) {
	t.Chdir(filepath.Dir(tempFile(t, "a.txt", []byte("mine"))))
	file, err := casa.FileAttachment("a.txt")
	require.NoError(t, err)
	t.Chdir(filepath.Dir(tempFile(t, "a.txt", []byte("else"))))
	r, err := file.Open()
	require.NoError(t, err)
	defer r.Close()
	require.NoError(t, iotest.TestReader(r, []byte("mine")))
}

func TestBadAttachmentsAreRefusedUnsent(t *testing.T) {
	client, seen := recording(t)
	send := func(files ...casa.Attachment) error {
		return write(t.Context(), client, casa.WithAttachments(files...))
	}
	good, err := casa.BytesAttachment("good.txt", []byte("a"))
	require.NoError(t, err)
	sixth, latin1, untyped := good, good, good
	sixth.Filename, latin1.Filename, untyped.MIMEType = "sixth.txt", "caf\xe9.txt", ""
	over := make([]byte, casa.MaxAttachmentBytes+1)

	for _, tc := range []struct {
		want string
		err  error
	}{
		{`big.pdf": it is over the limit of 10 MB`, errOf(casa.FileAttachment(tempFile(t, "big.pdf", over)))},
		{`"big": it is over the limit`, errOf(casa.BytesAttachment("big", over))},
		{`"endless": it is over the limit`, errOf(casa.ReaderAttachment("endless", rand.Reader))},
		{`empty.pdf": it is empty`, errOf(casa.FileAttachment(tempFile(t, "empty.pdf", nil)))},
		{"it is a folder", errOf(casa.FileAttachment(t.TempDir()))},
		{"not a regular file", errOf(casa.FSAttachment(fstest.MapFS{"pipe": {Mode: fs.ModeNamedPipe}}, "pipe"))},
		{"it has no name", errOf(casa.BytesAttachment("folder/", []byte("a")))},
		{`"sixth.txt": a call takes at most 5`, send(good, good, good, good, good, sixth)},
		{"it has no content", send(casa.Attachment{})},
		{"not valid UTF-8", send(latin1)},
		{"needs a Filename and a MIMEType", send(untyped)},
	} {
		require.ErrorIs(t, tc.err, casa.ErrInvalid, tc.want)
		require.ErrorContains(t, tc.err, tc.want)
	}
	require.ErrorIs(t, errOf(casa.FileAttachment(filepath.Join(t.TempDir(), "missing"))), fs.ErrNotExist)
	assert.Empty(t, seen.all())
}

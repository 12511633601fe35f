package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/casa-sdk/casa-go/casa"
)

// The API cannot delete a file, so a file is stored only if both its name and its content are recognised here.

// format is a family of file formats. Within one, a wrong extension is common and harmless.
type format struct {
	extensions   string   // separated by spaces
	contentTypes []string // the start of each MIME type that the content may have
}

var formats = []format{
	{
		".pdf .jpg .jpeg .jfif .png .gif .webp .heic .heif .avif .tif .tiff .bmp .dng",
		[]string{"application/pdf", "image/"},
	},
	{
		".doc .docx .xls .xlsx .ppt .pptx .odt .ods .odp .pages .numbers .xps .oxps .msg",
		[]string{"application/vnd.", "application/msword", "application/zip", "application/x-ole-storage"},
	},
	{
		// Banks and shops often export a table or a web page under the name of an older Office format.
		".txt .md .rtf .csv .tsv .htm .html .eml .doc .xls",
		[]string{"text/", "message/", "application/json", "application/xhtml"},
	},
}

var (
	// systemFolder matches the folders that systems and storage devices keep for themselves. Most start with a
	// symbol, as @Recycle, #snapshot and $RECYCLE.BIN do. The last group is folders that macOS shows as one file.
	systemFolder = regexp.MustCompile(`(?i)^[.~]|^[@#$]+[a-z_]|recycle bin|` +
		`^(__macosx|system volume information|lost\+found|found\.\d+|recycle[rd]|temporary items)$|` +
		`^(trash|trashbox|network trash folder)$|` +
		`\.(download|app|photoslibrary|pages|numbers)$`)

	// placeholder matches what a cloud drive leaves in place of a file that it has not downloaded.
	// The first submatch is the file's own name.
	placeholder = regexp.MustCompile(`(?i)^\.?(.+)\.(icloud|nextcloud|owncloud|cloudf?|rsls)$`)

	// endMarkers maps the first bytes of a format to a marker that each complete file of that format contains. It
	// detects an unfinished file whose writer, such as a document scanner, has paused for longer than settleTime.
	endMarkers = map[string]string{"%PDF-": "%%EOF", "\xff\xd8\xff": "\xff\xd9", "\x89PNG": "IEND"}
)

// skip says why a file is not a receipt, or is not one yet. Unlike any other error, it does not fail the run.
type skip string

func (s skip) Error() string { return string(s) }

// formatsOf returns the formats that a file with that name may have.
func formatsOf(name string) (matches []format) {
	extension := strings.ToLower(strings.TrimSpace(path.Ext(name)))
	for _, f := range formats {
		if slices.Contains(strings.Fields(f.extensions), extension) {
			matches = append(matches, f)
		}
	}
	return matches
}

// checkName returns nil for a folder that may hold receipts, and for a file that is named like one.
func checkName(folder fs.FS, name string, entry fs.DirEntry) error {
	base, isFile := entry.Name(), !entry.IsDir()
	switch {
	case entry.IsDir() && systemFolder.MatchString(base):
		return skip("is named like a folder that a system or a storage device keeps for itself")
	case isFile && standsForMissingReceipt(folder, name):
		return errors.New("it is a cloud drive's placeholder: download the file to this computer, and run again")
	case isFile && !entry.Type().IsRegular():
		return skip("is a link or a special file")
	case strings.HasPrefix(base, ".") || strings.HasPrefix(base, "~"):
		return skip("is hidden or temporary")
	case isFile && len(formatsOf(base)) == 0:
		return skip("is not named like a document or a picture")
	case !utf8.ValidString(base):
		return errors.New("its name is not UTF-8, as happens with archives and disks from older systems: rename it")
	case exists(folder, name+".aria2"):
		// aria2 downloads to the final name, and keeps this file beside it until it is done.
		return skip("is still being downloaded")
	}
	return nil
}

func standsForMissingReceipt(folder fs.FS, name string) bool {
	match := placeholder.FindStringSubmatch(path.Base(name))
	if match == nil {
		return false
	}
	original := match[1]
	mayBeFolder := path.Ext(original) == ""
	mayBeReceipt := mayBeFolder || len(formatsOf(original)) > 0
	return mayBeReceipt && !exists(folder, path.Join(path.Dir(name), original))
}

func exists(folder fs.FS, name string) bool {
	_, err := fs.Stat(folder, name)
	return err == nil
}

// checkContent returns nil if content is a complete document or picture of the kind that the name promises.
func checkContent(name string, content []byte) error {
	// Under a name without an extension, an attachment gets its type from the content alone.
	unnamed, err := casa.BytesAttachment("content", content)
	if err != nil {
		return err
	}
	var expected []string
	for _, f := range formatsOf(name) {
		expected = append(expected, f.contentTypes...)
	}
	if !slices.ContainsFunc(expected, func(prefix string) bool { return strings.HasPrefix(unnamed.MIMEType, prefix) }) {
		return skip(fmt.Sprintf("does not hold what its name says: its content is %s", unnamed.MIMEType))
	}
	for start, end := range endMarkers {
		if bytes.HasPrefix(content, []byte(start)) && !bytes.Contains(content, []byte(end)) {
			return skip("stops before the end of its format, so it is unfinished or damaged")
		}
	}
	return nil
}

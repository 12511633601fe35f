package agent

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// How many names a model is shown when it asks for a file that is not there.
const listedFiles = 50

// offeredFiles is what a model may attach.
type offeredFiles struct {
	folder fs.FS
	given  []casa.Attachment
}

func (o offeredFiles) any() bool { return o.folder != nil || len(o.given) > 0 }

func (o offeredFiles) givenNames() (names []string) {
	for _, file := range o.given {
		names = append(names, file.Filename)
	}
	return names
}

func (o offeredFiles) check() error {
	names := o.givenNames()
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return fmt.Errorf("two attachments are called %q: give one another Filename", name)
		}
	}
	return nil
}

func (o offeredFiles) schema() *spec.Schema {
	s := &spec.Schema{Type: "array", Description: fmt.Sprintf("Up to %d, by name.", casa.MaxAttachments), Items: &spec.Schema{Type: "string"}}
	if o.folder == nil {
		s.Items.Enum = o.givenNames()
	}
	return s
}

func (o offeredFiles) open(names []string) (files []casa.Attachment, err error) {
	if len(names) > casa.MaxAttachments {
		return nil, fmt.Errorf("files takes at most %d names", casa.MaxAttachments)
	}
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return nil, fmt.Errorf("files has %q twice", name)
		}
		file, err := o.find(name)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func (o offeredFiles) find(name string) (casa.Attachment, error) {
	if i := slices.Index(o.givenNames(), name); i >= 0 {
		return o.given[i], nil
	}
	if clean := path.Clean(name); o.inFolder(clean) {
		return casa.FSAttachment(o.folder, clean)
	}
	return casa.Attachment{}, fmt.Errorf("files: %.200q is not on offer; these are: %q", name, o.list())
}

// inFolder checks each step of the path, because os.DirFS follows links out of its folder.
func (o offeredFiles) inFolder(name string) bool {
	if o.folder == nil || !fs.ValidPath(name) || name == "." {
		return false
	}
	for ; name != "."; name = path.Dir(name) {
		info, err := fs.Lstat(o.folder, name)
		if err != nil || hidden(path.Base(name)) || !info.IsDir() && !info.Mode().IsRegular() {
			return false
		}
	}
	return true
}

func hidden(name string) bool { return strings.HasPrefix(name, ".") }

func (o offeredFiles) list() []string {
	names := o.givenNames()
	if o.folder == nil {
		return names
	}
	_ = fs.WalkDir(o.folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
		case hidden(entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case hidden(entry.Name()) || !entry.Type().IsRegular():
		case len(names) >= listedFiles:
			names = append(names, "(and more)")
			return fs.SkipAll
		default:
			names = append(names, name)
		}
		return nil
	})
	return names
}

// describe reads the files to their ends.
func describe(names []string, attachments []casa.Attachment) (files []File, err error) {
	for i, a := range attachments {
		r, err := a.Open()
		if err != nil {
			return nil, err
		}
		sum := sha256.New()
		_, err = io.Copy(sum, r)
		_ = r.Close()
		if err != nil {
			return nil, fmt.Errorf("files: reading %q: %w", names[i], err)
		}
		files = append(files, File{Name: names[i], MIMEType: a.MIMEType, Size: a.Size(), SHA256: hex.EncodeToString(sum.Sum(nil))})
	}
	return files, nil
}

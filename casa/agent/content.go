package agent

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"testing/fstest"

	"github.com/casa-sdk/casa-go/casa"
)

// File is an attachment of a [Request].
type File struct {
	Name     string `json:"name"` // as offered to the model
	MIMEType string `json:"mimeType"`
	Size     int64  `json:"size"`
	SHA256   string `json:"sha256"`
}

// describeFiles reads the call's files to their ends.
func (c *checked) describeFiles() (files []File, err error) {
	for i, a := range c.files {
		sum := sha256.New()
		if err := readFile(a, func(r io.Reader) error { _, err := io.Copy(sum, r); return err }); err != nil {
			return nil, err
		}
		files = append(files, File{Name: c.names[i], MIMEType: a.MIMEType, Size: a.Size(), SHA256: hex.EncodeToString(sum.Sum(nil))})
	}
	return files, nil
}

func contentOf(a casa.Attachment) ([]byte, error) {
	content := make([]byte, a.Size())
	return content, readFile(a, func(r io.Reader) error { _, err := io.ReadFull(r, content); return err })
}

func readFile(a casa.Attachment, read func(io.Reader) error) error {
	r, err := a.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	if err := read(r); err != nil {
		return invalid(fmt.Errorf("files: reading %q: %w", a.Filename, err))
	}
	return nil
}

// holdFiles moves the files into memory, so that what is sent is what a person
// was shown, without a second pass to compare them.
func (c *checked) holdFiles() error {
	for i, a := range c.files {
		content, err := contentOf(a)
		if err != nil {
			return err
		}
		if c.files[i], err = attachContent(a.Filename, a.MIMEType, content); err != nil {
			return err
		}
	}
	return nil
}

// attachContent shares content, which [casa.BytesAttachment] would copy.
func attachContent(name, mimeType string, content []byte) (casa.Attachment, error) {
	a, err := casa.FSAttachment(fstest.MapFS{"file": {Data: content}}, "file")
	a.Filename, a.MIMEType = name, mimeType
	return a, err
}

// reopen finds a request's file among those on offer, if it is still what was shown.
func (ts *Toolset) reopen(shown File) (casa.Attachment, error) {
	if !ts.files.any() {
		return casa.Attachment{}, invalid(fmt.Errorf("the request has the file %q, and this toolset offers none", shown.Name))
	}
	var now checked
	var err error
	if now.names, now.files, err = ts.files.open([]string{shown.Name}); err != nil {
		return casa.Attachment{}, invalid(err)
	}
	described, err := now.describeFiles()
	if err != nil {
		return casa.Attachment{}, err
	}
	if described[0].SHA256 != shown.SHA256 {
		return casa.Attachment{}, invalid(fmt.Errorf("the file %q has changed since it was shown", shown.Name))
	}
	now.files[0].MIMEType = shown.MIMEType
	return now.files[0], nil
}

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
	Name     string `json:"name"` // the name under which it was offered to the model
	MIMEType string `json:"mimeType"`
	Size     int64  `json:"size"`
	SHA256   string `json:"sha256"`
}

// describeFiles describes the call's files. It reads each one in full to hash it.
func (c *checkedCall) describeFiles() ([]File, error) {
	var files []File
	for i, attachment := range c.files {
		hash, err := hashContent(attachment)
		if err != nil {
			return nil, err
		}
		file := File{Name: c.names[i], MIMEType: attachment.MIMEType, Size: attachment.Size(), SHA256: hash}
		files = append(files, file)
	}
	return files, nil
}

// hashContent returns the SHA-256 hash of an attachment, in hexadecimal.
func hashContent(attachment casa.Attachment) (string, error) {
	hash := sha256.New()
	err := readFile(attachment, func(reader io.Reader) error {
		_, err := io.Copy(hash, reader)
		return err
	})
	return hex.EncodeToString(hash.Sum(nil)), err
}

// contentOf reads an attachment into memory.
func contentOf(attachment casa.Attachment) ([]byte, error) {
	content := make([]byte, attachment.Size())
	err := readFile(attachment, func(reader io.Reader) error {
		_, err := io.ReadFull(reader, content)
		return err
	})
	return content, err
}

// readFile opens an attachment, passes it to read, and closes it.
func readFile(attachment casa.Attachment, read func(io.Reader) error) error {
	reader, err := attachment.Open()
	if err != nil {
		return err
	}
	defer reader.Close()
	if err := read(reader); err != nil {
		return invalid(fmt.Errorf("files: reading %q: %w", attachment.Filename, err))
	}
	return nil
}

// holdFiles copies the call's files into memory. What is sent is then what the
// approver was shown, even if a file changes on disk in the meantime.
func (c *checkedCall) holdFiles() error {
	for i, attachment := range c.files {
		content, err := contentOf(attachment)
		if err != nil {
			return err
		}
		c.files[i], err = attachContent(attachment.Filename, attachment.MIMEType, content)
		if err != nil {
			return err
		}
	}
	return nil
}

// attachContent makes an attachment that shares content's memory. [casa.BytesAttachment] would copy it.
func attachContent(name, mimeType string, content []byte) (casa.Attachment, error) {
	attachment, err := casa.FSAttachment(fstest.MapFS{"file": {Data: content}}, "file")
	attachment.Filename, attachment.MIMEType = name, mimeType
	return attachment, err
}

// reopen finds a request's file among the toolset's files. It fails if the content is no longer what was shown.
func (ts *Toolset) reopen(shown File) (casa.Attachment, error) {
	if !ts.files.any() {
		err := fmt.Errorf("the request has the file %q, and this toolset offers none", shown.Name)
		return casa.Attachment{}, invalid(err)
	}
	_, files, err := ts.files.open([]string{shown.Name})
	if err != nil {
		return casa.Attachment{}, invalid(err)
	}
	attachment := files[0]
	hash, err := hashContent(attachment)
	if err != nil {
		return casa.Attachment{}, err
	}
	if hash != shown.SHA256 {
		return casa.Attachment{}, invalid(fmt.Errorf("the file %q has changed since it was shown", shown.Name))
	}
	attachment.MIMEType = shown.MIMEType
	return attachment, nil
}

package casa

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// Casa's limits on files.
const (
	MaxAttachments     = spec.MaxAttachments     // in one call
	MaxAttachmentBytes = spec.MaxAttachmentBytes // in one file: 10 MiB
)

// Attachment is a file for [WithAttachments]. Make one with [FileAttachment], [FSAttachment], [BytesAttachment] or
// [ReaderAttachment], whose errors match [ErrInvalid]. An attachment can be used in many calls, also concurrently,
// and keeps no file open between them.
type Attachment struct {
	Filename string // the name that Casa stores; any folder in it is dropped
	MIMEType string // detected from the content and the name; set it to use another type

	size int64
	open openFunc
	// unchanged fails if the content may no longer be what was attached.
	unchanged func() error
}

type openFunc = func() (io.ReadCloser, error)

// FileAttachment attaches the file at path, which is read as each call is sent.
// If its size or modification time changes, the call fails with [ErrInvalid]
// before Casa has received the whole request, so nothing is stored.
func FileAttachment(path string) (Attachment, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return Attachment{}, badFile(path, err)
	}
	return statAttachment(path,
		func() (fs.FileInfo, error) { return os.Stat(abs) },
		func() (io.ReadCloser, error) { return os.Open(abs) })
}

// FSAttachment is [FileAttachment] for a file in fsys.
func FSAttachment(fsys fs.FS, name string) (Attachment, error) {
	return statAttachment(name,
		func() (fs.FileInfo, error) { return fs.Stat(fsys, name) },
		func() (io.ReadCloser, error) { return fsys.Open(name) })
}

// BytesAttachment attaches a copy of b under that name. It fails if the name or b is empty, or if b is larger
// than [MaxAttachmentBytes].
func BytesAttachment(name string, b []byte) (Attachment, error) {
	return memoryAttachment(name, bytes.Clone(b[:min(len(b), MaxAttachmentBytes+1)]))
}

// ReaderAttachment reads r to its end and holds the content in memory, because
// a call must know the length before it sends, and sends the content again if Casa's rate limit rejects it.
func ReaderAttachment(name string, r io.Reader) (Attachment, error) {
	b, err := io.ReadAll(io.LimitReader(r, MaxAttachmentBytes+1))
	if err != nil {
		return Attachment{}, badFile(name, err)
	}
	return memoryAttachment(name, b)
}

// Size returns the length of the content in bytes.
func (a Attachment) Size() int64 { return a.size }

// Open returns the content, or an error if the file has changed since it was attached.
func (a Attachment) Open() (io.ReadCloser, error) {
	if err := a.check(); err != nil {
		return nil, err
	}
	r, err := a.open()
	if err != nil {
		return nil, badFile(a.Filename, err)
	}
	return r, nil
}

func (a Attachment) check() error {
	if a.open == nil {
		return badFile(a.Filename, errors.New("it has no content: make it with FileAttachment or another constructor"))
	}
	if err := a.unchanged(); err != nil {
		return badFile(a.Filename, err)
	}
	return nil
}

var errChanged = errors.New("it has changed since it was attached")

func statAttachment(name string, stat func() (fs.FileInfo, error), open openFunc) (Attachment, error) {
	// The file's type is checked before it is opened, because opening a named pipe would block.
	info, err := stat()
	switch {
	case err != nil:
		return Attachment{}, badFile(name, err)
	case info.IsDir():
		return Attachment{}, badFile(name, errors.New("it is a folder"))
	case !info.Mode().IsRegular():
		return Attachment{}, badFile(name, errors.New("it is not a regular file"))
	}
	size, modified := info.Size(), info.ModTime()
	return newAttachment(name, size, open, func() error {
		now, err := stat()
		if err == nil && (now.Size() != size || !now.ModTime().Equal(modified)) {
			return errChanged
		}
		return err
	})
}

func memoryAttachment(name string, b []byte) (Attachment, error) {
	return newAttachment(name, int64(len(b)), opener(b), func() error { return nil })
}

func newAttachment(name string, size int64, open openFunc, unchanged func() error) (Attachment, error) {
	switch {
	case baseName(name) == "":
		return Attachment{}, badFile(name, errors.New("it has no name"))
	case size == 0:
		return Attachment{}, badFile(name, errors.New("it is empty"))
	case size > MaxAttachmentBytes:
		return Attachment{}, badFile(name, fmt.Errorf("it is over the limit of 10 MB (%d bytes)", MaxAttachmentBytes))
	}
	r, err := open()
	if err != nil {
		return Attachment{}, badFile(name, err)
	}
	defer r.Close()
	head := make([]byte, min(size, headSize))
	if _, err := io.ReadFull(r, head); err != nil {
		return Attachment{}, badFile(name, err)
	}
	if size <= headSize {
		open = opener(head) // the head is the whole file, so no call has to open it again
	}
	filename := baseName(name)
	return Attachment{
		Filename: filename, MIMEType: detectType(filename, head), size: size, open: open, unchanged: unchanged,
	}, nil
}

func opener(b []byte) openFunc {
	return func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(b)), nil }
}

func badFile(name string, why error) error {
	return transport.Invalid("attachment %q: %w", name, why)
}

var windowsPath = regexp.MustCompile(`^([A-Za-z]:\\|\\\\)`)

// baseName removes the folders from a path. On systems other than Windows, a backslash is part of the name, unless
// the path starts like a Windows path.
func baseName(name string) string {
	separators := "/"
	if filepath.Separator == '\\' || windowsPath.MatchString(name) {
		separators = `/\`
	}
	return name[strings.LastIndexAny(name, separators)+1:]
}

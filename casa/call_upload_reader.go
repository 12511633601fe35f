package casa

import (
	"errors"
	"io"
	"sync"

	"github.com/segmentio/asm/base64"
)

// Base64 turns each group of 3 bytes into 4 characters.
const (
	rawGroupSize     = 3
	encodedGroupSize = 4
)

// chunkSize is how much of a file is read at once. It is a whole number of
// groups, so that only a file's last chunk needs padding.
const chunkSize = 96 << 10

var chunkPool = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// uploadReader is the body of one attempt of a call with files. It encodes the files
// straight into the transport's buffer, so an upload of any size needs one chunk of memory.
type uploadReader struct {
	files     []Attachment
	jsonParts [][]byte // from jsonBetweenFiles

	fileIndex   int           // the file that is being sent
	openFile    io.ReadCloser // nil until that file is opened
	unreadBytes int64         // how much of that file is still to be read

	chunk     *[chunkSize]byte
	unencoded []byte                 // the part of chunk that is still to be encoded
	ready     []byte                 // JSON or base64 that is to be sent next
	group     [encodedGroupSize]byte // holds a group that does not fit in the caller's buffer
}

func newUploadReader(files []Attachment, jsonParts [][]byte) *uploadReader {
	return &uploadReader{
		files:     files,
		jsonParts: jsonParts,
		ready:     jsonParts[0],
		chunk:     chunkPool.Get().(*[chunkSize]byte),
	}
}

// Read implements [io.Reader].
func (r *uploadReader) Read(dst []byte) (int, error) {
	written := 0
	for written < len(dst) {
		free := dst[written:]
		switch {
		case len(r.ready) > 0:
			copied := copy(free, r.ready)
			r.ready = r.ready[copied:]
			written += copied
		case len(r.unencoded) > 0 && len(free) < encodedGroupSize:
			length := r.encodeInto(r.group[:])
			r.ready = r.group[:length]
		case len(r.unencoded) > 0:
			written += r.encodeInto(free)
		case r.fileIndex == len(r.files):
			return written, io.EOF
		default:
			if err := r.advance(); err != nil {
				return 0, err
			}
		}
	}
	return written, nil
}

// encodeInto encodes as many whole groups as fit in dst, and returns how many bytes it wrote.
func (r *uploadReader) encodeInto(dst []byte) int {
	rawLength := min(len(dst)/encodedGroupSize*rawGroupSize, len(r.unencoded))
	base64.StdEncoding.Encode(dst, r.unencoded[:rawLength])
	r.unencoded = r.unencoded[rawLength:]
	return base64.StdEncoding.EncodedLen(rawLength)
}

// advance reads the current file's next chunk. At the file's end, it moves on to the JSON that follows.
func (r *uploadReader) advance() error {
	file := r.files[r.fileIndex]
	if r.openFile == nil {
		opened, err := file.open()
		if err != nil {
			return badFile(file.Filename, err)
		}
		r.openFile, r.unreadBytes = opened, file.size
	}
	if r.unreadBytes > 0 {
		return r.readChunk(file)
	}
	if r.fileIndex == len(r.files)-1 {
		// If a file changed while it was sent, the end of the body is withheld.
		// The body is then not valid JSON, so Casa cannot store a damaged copy.
		if err := checkAll(r.files); err != nil {
			return err
		}
	}
	r.closeFile()
	r.fileIndex++
	r.ready = r.jsonParts[r.fileIndex]
	return nil
}

func (r *uploadReader) readChunk(file Attachment) error {
	chunk := r.chunk[:min(r.unreadBytes, chunkSize)]
	_, err := io.ReadFull(r.openFile, chunk)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errChanged // the file has become shorter
	}
	if err != nil {
		return badFile(file.Filename, err)
	}
	r.unencoded = chunk
	r.unreadBytes -= int64(len(chunk))
	return nil
}

func (r *uploadReader) closeFile() {
	if r.openFile != nil {
		_ = r.openFile.Close()
		r.openFile = nil
	}
}

// Close implements [io.Closer]. The transport calls it once, and never during a Read, so the chunk is safe to reuse.
func (r *uploadReader) Close() error {
	r.closeFile()
	chunkPool.Put(r.chunk)
	return nil
}

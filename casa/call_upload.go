package casa

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"sync"

	"github.com/segmentio/asm/base64"

	"github.com/casa-sdk/casa-go/gen"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// A multiple of 3, so that only a file's last chunk is padded.
const chunkSize = 96 << 10

var chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// setUploadBody makes the request's body: the encoded call, with the files streamed into it.
func setUploadBody(req *transport.Request, encodedCall []byte, files []Attachment) error {
	if len(files) > MaxAttachments {
		return transport.Invalid("attachment %q: a call takes at most %d files, and this one has %d",
			files[MaxAttachments].Filename, MaxAttachments, len(files))
	}
	// texts[i] is the JSON before file i's data. The last one ends the request.
	var texts [][]byte
	text, joint := encodedCall[:len(encodedCall)-1], `,"attachments":[`
	for _, file := range files {
		before, after, err := file.aroundData()
		if err != nil {
			return err
		}
		text = append(append(text, joint...), before...)
		texts = append(texts, text)
		req.Length += int64(len(text) + base64.StdEncoding.EncodedLen(int(file.size)))
		text, joint = after, ","
	}
	text = append(text, "]}"...)
	texts = append(texts, text)
	req.Length += int64(len(text))

	req.HasFiles = true
	req.Body = func() (io.ReadCloser, error) {
		if err := checkAll(files); err != nil {
			return nil, err
		}
		return &upload{files: files, texts: texts, out: texts[0], buf: chunks.Get().(*[chunkSize]byte)}, nil
	}
	return nil
}

// aroundData returns the attachment's JSON on either side of its data.
func (a Attachment) aroundData() (before, after []byte, err error) {
	name := baseName(a.Filename)
	if problem := spec.TextProblem(name+a.MIMEType, 0); problem != "" {
		return nil, nil, badFile(a.Filename, errors.New("its Filename or MIMEType "+problem))
	}
	if a.open != nil && (name == "" || a.MIMEType == "") {
		return nil, nil, badFile(a.Filename, errors.New("it needs a Filename and a MIMEType"))
	}
	encoded, err := json.Marshal(gen.Attachment{Filename: name, MIMEType: a.MIMEType, Data: []byte{}})
	if err != nil {
		return nil, nil, badFile(a.Filename, err)
	}
	// Quotes within a name are escaped, so this can only be the key.
	const key = `"data":"`
	at := bytes.Index(encoded, []byte(key)) + len(key)
	return encoded[:at:at], encoded[at:], nil
}

func checkAll(files []Attachment) error {
	for _, file := range files {
		if err := file.check(); err != nil {
			return err
		}
	}
	return nil
}

// upload is one attempt's body. It encodes straight into the transport's buffer.
type upload struct {
	files []Attachment
	texts [][]byte

	index  int           // of the file being sent
	src    io.ReadCloser // that file, once opened
	unread int64         // of that file
	buf    *[chunkSize]byte
	raw    []byte // read and not yet encoded
	out    []byte // ready to send
	group  [4]byte
}

func (u *upload) Read(p []byte) (int, error) {
	n := 0
	for n < len(p) {
		room := len(p) - n
		switch {
		case len(u.out) > 0:
			copied := copy(p[n:], u.out)
			u.out, n = u.out[copied:], n+copied
		case len(u.raw) > 0 && room < len(u.group):
			u.out = u.group[:u.encode(u.group[:])]
		case len(u.raw) > 0:
			n += u.encode(p[n:])
		case u.index == len(u.files):
			return n, io.EOF
		default:
			if err := u.advance(); err != nil {
				return 0, err
			}
		}
	}
	return n, nil
}

// encode fills dst with whole groups, and returns their length.
func (u *upload) encode(dst []byte) int {
	take := min(len(dst)/4*3, len(u.raw))
	base64.StdEncoding.Encode(dst, u.raw[:take])
	u.raw = u.raw[take:]
	return base64.StdEncoding.EncodedLen(take)
}

// advance reads the current file's next chunk, or moves on to the text after it.
func (u *upload) advance() error {
	file := u.files[u.index]
	if u.src == nil {
		src, err := file.open()
		if err != nil {
			return badFile(file.Filename, err)
		}
		u.src, u.unread = src, file.size
	}
	if u.unread > 0 {
		chunk := u.buf[:min(u.unread, chunkSize)]
		if _, err := io.ReadFull(u.src, chunk); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return badFile(file.Filename, errChanged)
		} else if err != nil {
			return badFile(file.Filename, err)
		}
		u.raw, u.unread = chunk, u.unread-int64(len(chunk))
		return nil
	}
	if u.index == len(u.files)-1 {
		// Without its closing brace the request is no JSON, so Casa stores no cut or mixed copy.
		if err := checkAll(u.files); err != nil {
			return err
		}
	}
	u.closeFile()
	u.index++
	u.out = u.texts[u.index]
	return nil
}

func (u *upload) closeFile() {
	if u.src != nil {
		_ = u.src.Close()
		u.src = nil
	}
}

// Close is called once, and never during a Read.
func (u *upload) Close() error {
	u.closeFile()
	chunks.Put(u.buf)
	return nil
}

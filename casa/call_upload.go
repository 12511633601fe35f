package casa

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"github.com/segmentio/asm/base64"

	"github.com/casa-sdk/casa-go/gen"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// setUploadBody sets the request's body to the encoded call with an attachments field added.
// The files are not read here. Each attempt streams them through an [uploadReader].
func setUploadBody(req *transport.Request, encodedCall []byte, files []Attachment) error {
	if len(files) > MaxAttachments {
		return transport.Invalid("attachment %q: a call takes at most %d files, and this one has %d",
			files[MaxAttachments].Filename, MaxAttachments, len(files))
	}
	jsonParts, err := jsonBetweenFiles(encodedCall, files)
	if err != nil {
		return err
	}
	for _, part := range jsonParts {
		req.Length += int64(len(part))
	}
	for _, file := range files {
		req.Length += int64(base64.StdEncoding.EncodedLen(int(file.size)))
	}

	req.HasFiles = true
	req.Body = func() (io.ReadCloser, error) {
		if err := checkAll(files); err != nil {
			return nil, err
		}
		return newUploadReader(files, jsonParts), nil
	}
	return nil
}

// jsonBetweenFiles returns all of the body but the files' data.
// Part i comes before the data of file i, and one more part ends the body.
func jsonBetweenFiles(encodedCall []byte, files []Attachment) ([][]byte, error) {
	var parts [][]byte
	part := bytes.TrimSuffix(encodedCall, []byte("}"))
	separator := `,"attachments":[`
	for _, file := range files {
		beforeData, afterData, err := file.aroundData()
		if err != nil {
			return nil, err
		}
		part = append(part, separator...)
		part = append(part, beforeData...)
		parts = append(parts, part)
		part, separator = afterData, ","
	}
	part = append(part, "]}"...)
	return append(parts, part), nil
}

// aroundData returns the attachment's JSON on either side of its data.
func (a Attachment) aroundData() (before, after []byte, err error) {
	name := baseName(a.Filename)
	if problem := spec.TextProblem(name+a.MIMEType, 0); problem != "" {
		return nil, nil, badFile(a.Filename, errors.New("its Filename or MIMEType "+problem))
	}
	// An attachment that no constructor made gets a better error from checkAll.
	if a.open != nil && (name == "" || a.MIMEType == "") {
		return nil, nil, badFile(a.Filename, errors.New("it needs a Filename and a MIMEType"))
	}
	encoded, err := json.Marshal(gen.Attachment{Filename: name, MIMEType: a.MIMEType, Data: []byte{}})
	if err != nil {
		return nil, nil, badFile(a.Filename, err)
	}
	// Quotes within a file's name are escaped, so this text can only be the field itself.
	const dataField = `"data":"`
	dataStart := bytes.Index(encoded, []byte(dataField)) + len(dataField)
	return encoded[:dataStart:dataStart], encoded[dataStart:], nil
}

// checkAll fails if a file cannot be read, or has changed since its attachment was made.
func checkAll(files []Attachment) error {
	for _, file := range files {
		if err := file.check(); err != nil {
			return err
		}
	}
	return nil
}

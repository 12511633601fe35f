package casa

import (
	"crypto/sha256"
	"encoding/hex"
	"io"

	"github.com/casa-sdk/casa-go/casa/internal/content"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// WithIdempotencyKey makes a write happen at most once for that key, across
// restarts and replicas. It needs [WithStore]. A key is up to 900 bytes of
// text, and never expires. What a repeat does depends on the key's first write:
//
//   - If it was done, the repeat returns its result, with Replayed true.
//   - If it is in progress, the repeat waits for it. The client that is sending
//     it holds a lease on the key in the store, and renews that automatically. If
//     10 seconds pass without a renewal, as after a crash, the write is in doubt.
//   - If it was refused or did not happen, the repeat is sent.
//   - If it may have happened, the repeat is [ErrOutcomeUnknown] until the
//     write is settled. See [Client.WritesInDoubt].
//   - If it was a call of [Client.RunIrrigationZone] that failed with
//     [ErrStartWithdrawn], the repeat fails with that error too.
//
// A key whose write was done with another tool, other arguments or other files
// is [ErrInvalid]. These all count as the same write: an instant in another
// time zone, another spelling of a number, white space around a text, a null or
// empty field in place of an unset one, and another order of the files.
//
// [Client.StopIrrigationZone] ignores the key, and is always sent.
//
// If the store fails after the write is sent, the call still returns Casa's
// answer. Until that answer is stored, a repeat is told that the write may have happened.
func WithIdempotencyKey(key string) CallOption {
	return func(cl *call) { cl.idempotencyKey = &key }
}

func (c *Client) checkKey(name string) error {
	if !c.hasStore {
		return transport.Invalid("an idempotency key needs a client with WithStore")
	}
	if err := checkStoredName(name, c.transport.Key); err != nil {
		return transport.Invalid("the idempotency key %w", err)
	}
	return nil
}

// setIdempotencyKey describes the call to the idempotency step, if it has a key. That is either the key from
// [WithIdempotencyKey], or one that Ensure or a toolset has already put on the request.
func (cl *call) setIdempotencyKey() error {
	req, secret := &cl.request, cl.client.transport.Key
	if ignoresKey(req.Tool) {
		req.Once = nil
		return nil
	}
	if cl.idempotencyKey != nil {
		if err := cl.client.checkKey(*cl.idempotencyKey); err != nil {
			return err
		}
		if !req.Tool.Writes {
			return transport.Invalid("an idempotency key is for writes, and this tool only reads")
		}
		written, err := cl.content()
		if err != nil {
			return err
		}
		key := ledger.UserKey(*cl.idempotencyKey)
		req.Once = &pipeline.Once{Write: firstWrite(key, written), Matches: written.Matches}
	}
	if req.Once != nil {
		write := &req.Once.Write
		write.Tool = secret.Text(req.Tool.Name)
		write.CorrelationID = secret.Text(req.CorrelationID)
		write.Summary = cl.summary().toFindInCasa()
	}
	return nil
}

// firstWrite returns what the store keeps of the arguments and files of a key's first write.
func firstWrite(key ledger.Key, written *content.Content) ledger.Write {
	return ledger.Write{Key: key, Fingerprint: written.Fingerprint(), Contents: written.Stored(key.Name)}
}

// content reads the call's files to their ends, to hash them. The call's arguments must have been encoded.
func (cl *call) content() (*content.Content, error) {
	var files []content.File
	for _, file := range cl.files {
		sum, err := hashFile(file)
		if err != nil {
			return nil, err
		}
		files = append(files, content.File{Name: baseName(file.Filename), SHA256: sum})
	}
	written, err := content.New(cl.request.Tool, cl.request.Args, files)
	if err != nil {
		return nil, transport.Invalid("%w", err)
	}
	written.Home = cl.client.transport.Key.Text(written.Home) // the home is stored as text, not as a hash
	return written, nil
}

func hashFile(file Attachment) (string, error) {
	reader, err := file.Open()
	if err != nil {
		return "", err
	}
	defer reader.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, reader); err != nil {
		return "", badFile(file.Filename, err)
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

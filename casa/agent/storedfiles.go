package agent

import (
	"context"
	"fmt"
	"slices"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casastore"
)

func fileEntry(id string, index int) string {
	return fmt.Sprintf("agent/request/%s/file/%d", id, index)
}

// storePending keeps the bytes of this turn's attachments, which no later
// toolset has. A folder's files are read again when the request is approved.
func (ts *Toolset) storePending(ctx context.Context, req Request, c *checked) error {
	stored := newStored(req)
	for i, file := range c.files {
		if !slices.Contains(ts.files.givenNames, c.names[i]) {
			continue
		}
		content, err := contentOf(file)
		if err != nil {
			return err
		}
		if _, err := ts.ledger.Put(ctx, &casastore.Entry{Key: fileEntry(req.ID, i), Value: content, Expires: req.ExpiresAt}); err != nil {
			return err
		}
		stored.HeldFiles = append(stored.HeldFiles, i)
	}
	_, err := ts.save(ctx, stored, undecided)
	return err
}

func (ts *Toolset) loadFiles(ctx context.Context, stored *storedRequest) (files []casa.Attachment, err error) {
	files = make([]casa.Attachment, len(stored.Request.Files))
	for i, shown := range stored.Request.Files {
		if slices.Contains(stored.HeldFiles, i) {
			files[i], err = ts.loadFile(ctx, fileEntry(stored.Request.ID, i), shown)
		} else {
			files[i], err = ts.reopen(shown)
		}
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (ts *Toolset) loadFile(ctx context.Context, key string, shown File) (casa.Attachment, error) {
	entry, err := ts.ledger.Get(ctx, key)
	if err != nil {
		return casa.Attachment{}, err
	}
	if entry.Value == nil {
		return casa.Attachment{}, ErrExpired
	}
	return attachContent(shown.Name, shown.MIMEType, entry.Value)
}

// dropFiles ignores a failure, since the entries expire with the request.
func (ts *Toolset) dropFiles(ctx context.Context, stored *storedRequest) {
	for _, i := range stored.HeldFiles {
		if entry, err := ts.ledger.Get(ctx, fileEntry(stored.Request.ID, i)); err == nil && entry.Version != "" {
			_, _ = ts.ledger.Delete(ctx, entry)
		}
	}
}

package agent

import (
	"context"
	"fmt"
	"slices"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
)

// A file from [WithAttachments] exists only in the toolset of one turn, so its content is kept in the
// store until the request is decided. A file from [WithFiles] is read from its folder again on approval.

// fileEntry returns the store's key for the content of one of a request's files.
func fileEntry(requestID string, index int) string {
	return fmt.Sprintf("%s/file/%d", requestEntry(requestID), index)
}

// storeFiles stores the call's files that came from [WithAttachments], and returns their indexes.
func (ts *Toolset) storeFiles(ctx context.Context, req Request, call *checkedCall) ([]int, error) {
	var indexes []int
	for i, file := range call.files {
		if !slices.Contains(ts.files.givenNames, call.names[i]) {
			continue
		}
		content, err := contentOf(file)
		if err != nil {
			return nil, err
		}
		entry := casastore.Entry{Key: fileEntry(req.ID, i), Value: content, Expires: req.ExpiresAt}
		if _, err := ts.ledger.Put(ctx, &entry); err != nil {
			return nil, err
		}
		indexes = append(indexes, i)
	}
	return indexes, nil
}

// loadFiles returns a request's files, from the store or from this toolset's own files.
func (ts *Toolset) loadFiles(ctx context.Context, stored *storedRequest) ([]casa.Attachment, error) {
	files := make([]casa.Attachment, len(stored.Request.Files))
	for i, shown := range stored.Request.Files {
		var err error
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

// dropFiles removes a request's files from the store. It ignores a failure, because they expire with the request.
func (ts *Toolset) dropFiles(ctx context.Context, stored *storedRequest) {
	if stored.HeldFiles == nil {
		return
	}
	removal := ts.ledger.Tasks.Start(func() {
		ctx, cancel := ledger.Detached(ctx)
		defer cancel()
		for _, i := range stored.HeldFiles {
			_ = ts.ledger.Remove(ctx, fileEntry(stored.Request.ID, i))
		}
	})
	removal.Wait(ctx)
}

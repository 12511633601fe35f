package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/casa-sdk/casa-go/casa"
)

// settleTime is how long a file must stay unchanged to count as finished.
const settleTime = 5 * time.Second

type receipt struct {
	path   string
	listed fs.FileInfo // the file as it was when the folder was listed
	file   casa.Attachment
	sum    [sha256.Size]byte
}

// findFolder returns the path under which the named folder exists on this file system. That can differ from name,
// because a name that was typed or copied from another system may have backslashes for separators, or accents in
// another Unicode normalization form.
func findFolder(name string) (string, error) {
	_, statErr := os.Stat(name)
	if !errors.Is(statErr, fs.ErrNotExist) {
		return name, statErr
	}
	cleaned := filepath.Clean(strings.ReplaceAll(name, `\`, "/"))
	if filepath.Dir(cleaned) == cleaned {
		return "", statErr
	}
	parent, err := findFolder(filepath.Dir(cleaned))
	if err != nil {
		return "", statErr
	}
	entries, _ := os.ReadDir(parent) // If this fails, the folder is not found.
	for _, entry := range entries {
		if norm.NFC.String(entry.Name()) == norm.NFC.String(filepath.Base(cleaned)) {
			return filepath.Join(parent, entry.Name()), nil
		}
	}
	return "", statErr
}

// scanner finds the receipts in a folder, and says on out why any other file is not among them.
type scanner struct {
	folder fs.FS
	out    io.Writer

	// leftOut is set once a file that may be a receipt could not be read.
	leftOut bool
}

// scan returns the finished receipts. Of several files with the same content, it returns the first.
func (s *scanner) scan(ctx context.Context) ([]receipt, error) {
	candidates, err := s.list(ctx)
	if err != nil {
		return nil, err
	}
	s.waitUntilSettled(ctx, candidates)

	var receipts []receipt
	pathBySum := map[[sha256.Size]byte]string{}
	for _, candidate := range candidates {
		if ctx.Err() != nil {
			break
		}
		if err := candidate.read(s.folder); err != nil {
			s.report(candidate.path, err)
			continue
		}
		if first := pathBySum[candidate.sum]; first != "" {
			s.report(candidate.path, skip(fmt.Sprintf("is a copy of %q", first)))
			continue
		}
		pathBySum[candidate.sum] = candidate.path
		receipts = append(receipts, candidate)
	}
	return receipts, context.Cause(ctx)
}

// list returns the files that are named like receipts.
func (s *scanner) list(ctx context.Context) ([]receipt, error) {
	var candidates []receipt
	err := fs.WalkDir(s.folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if path == "." {
			return err
		}
		if err == nil {
			err = checkName(s.folder, path, entry)
		}
		switch {
		case err != nil && entry.IsDir():
			s.report(path, err)
			return fs.SkipDir
		case err != nil:
			s.report(path, err)
		case !entry.IsDir():
			// On Windows, entry.Info can give an outdated size and time for a file that is open, so this calls
			// Stat.
			info, err := fs.Stat(s.folder, path)
			if err != nil {
				s.report(path, err)
				break
			}
			candidates = append(candidates, receipt{path: path, listed: info})
		}
		return ctx.Err()
	})
	return candidates, err
}

// waitUntilSettled waits until the newest file is settleTime old. A file that is still being written changes during
// the wait, and [receipt.read] then skips it.
func (s *scanner) waitUntilSettled(ctx context.Context, candidates []receipt) {
	var wait time.Duration
	for _, candidate := range candidates {
		age := max(time.Since(candidate.listed.ModTime()), 0)
		wait = max(wait, settleTime-age)
	}
	if wait == 0 {
		return
	}
	fmt.Fprintln(s.out, "Waiting a few seconds, to see whether the newest files are still being written.")
	select {
	case <-time.After(wait):
	case <-ctx.Done():
	}
}

func (s *scanner) report(path string, err error) {
	if reason, skipped := errors.AsType[skip](err); skipped {
		fmt.Fprintf(s.out, "skipped: %q %s\n", path, reason)
		return
	}
	fmt.Fprintf(s.out, "left out: %q: %v\n", path, err)
	s.leftOut = true
}

// read checks the file, and fills in r.file and r.sum. It creates the attachment before it checks that the file is
// unchanged since it was listed. An attachment fails to upload if its file changes after it was created, so in this
// order no change goes unnoticed.
func (r *receipt) read(folder fs.FS) error {
	var content []byte
	file, readErr := casa.FSAttachment(folder, r.path)
	if readErr == nil {
		content, readErr = fs.ReadFile(folder, r.path)
	}
	now, err := fs.Stat(folder, r.path)
	switch {
	case err != nil:
		return err
	case now.Size() != r.listed.Size() || !now.ModTime().Equal(r.listed.ModTime()):
		return skip("is still being written")
	case now.Size() == 0:
		// A browser leaves an empty file while it downloads to another name.
		return skip("is empty")
	case readErr != nil:
		return readErr
	}
	if err := checkContent(r.path, content); err != nil {
		return err
	}
	// The client sends only the last element of a path, so the names of the folders are made part of that.
	file.Filename = strings.ReplaceAll(r.path, "/", " - ")
	r.file, r.sum = file, sha256.Sum256(content)
	return nil
}

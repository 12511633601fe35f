// Receipts stores each file of a folder in Casa once, however often it runs.
package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/examples/internal/connect"
	"github.com/casa-sdk/casa-go/examples/internal/doubts"
	"github.com/casa-sdk/casa-go/examples/internal/localstore"
)

const usage = `Usage: go run ./examples/receipts [flags] [FOLDER]

Stores the files of FOLDER, or two samples, in Casa's receipts folder. It knows a file
by its content, so one that is moved, renamed or copied is not stored again.`

const keyPrefix, maxFailures = "receipts/", 3

// litter matches what systems, editors and these examples leave in folders.
var litter = regexp.MustCompile(`(?i)^(\.|~\$)|\.db(-journal)?$|^(desktop\.ini|icon\r|__macosx|\$recycle\.bin|@eadir)$`)

func main() { connect.Main(run) }

func run(ctx context.Context, args []string, out io.Writer) error {
	flags := connect.NewFlags(usage, out)
	useReal, verdicts, storePath := flags.Real(), doubts.AddFlags(flags), flags.String("store", "", localstore.FlagUsage)
	if err := flags.Parse(args, 1); err != nil {
		return err
	}
	folder := os.DirFS(flags.Arg(0))
	if flags.NArg() == 0 {
		folder = fstest.MapFS{"2025/scan.txt": {Data: []byte("A sample receipt.")}, "2026/scan.txt": {Data: []byte("Another one.")}}
	}
	session, err := localstore.Connect(ctx, *useReal, *storePath, out)
	if err != nil {
		return err
	}
	defer session.Close()
	_, settleErr := verdicts.Settle(ctx, session.Client, out)
	known, err := session.Client.KeyedWrites(ctx, keyPrefix)
	if err = errors.Join(settleErr, err); err != nil {
		return err
	}

	u := uploader{client: session.Client, out: out, known: known}
	var leftOut error
	err = fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case path == ".":
			return err
		case litter.MatchString(entry.Name()) || entry.Type() == fs.ModeSymlink:
			if fmt.Fprintf(out, "skipped: %q is hidden, a link or a system's file\n", path); entry.IsDir() {
				return fs.SkipDir
			}
		case err == nil && !entry.IsDir():
			err = u.store(casa.ContextWithGracefulCancel(ctx), folder, path)
		}
		if err != nil {
			fmt.Fprintf(out, "\rleft out: %q: %v\n", path, err)
			leftOut = errors.New("some files are not known to be stored")
		}
		if u.failures == maxFailures {
			return errors.New("stopped, as several calls in a row failed")
		}
		return context.Cause(ctx)
	})
	return errors.Join(err, leftOut, doubts.Report(ctx, session.Client, keyPrefix, out))
}

type uploader struct {
	client   *casa.Client
	out      io.Writer
	known    []casa.KeyedWrite
	failures int // in a row
}

func (u *uploader) store(ctx context.Context, folder fs.FS, path string) error {
	file, err := casa.FSAttachment(folder, path)
	var content []byte
	if err == nil {
		content, err = fs.ReadFile(folder, path)
	}
	if err != nil {
		return err
	}
	// A call that names no home may be meant for any, so the key alone cannot tell a repeat.
	id, home := fmt.Sprintf("%s%x/", keyPrefix, sha256.Sum256(content)), u.client.Home()
	if i := slices.IndexFunc(u.known, func(w casa.KeyedWrite) bool {
		return strings.HasPrefix(w.Key, id) && (w.Home == home || w.Home == "" || home == "")
	}); i >= 0 && u.known[i].Done {
		fmt.Fprintf(u.out, "already stored: %q\n", path)
		return nil
	} else if i >= 0 {
		return fmt.Errorf("its upload with the correlation ID %s has no answer", u.known[i].CorrelationID)
	}
	file.Filename = strings.ReplaceAll(path, "/", " - ") // Casa would drop the folders
	res, err := u.client.UploadToFiles(ctx, casa.UploadToFilesArgs{Folder: casa.FolderFinanceExpensesReceipts},
		casa.WithAttachments(file), casa.WithIdempotencyKey(id+home), casa.WithLowPriority(),
		casa.WithProgress(func(sent, total int64) { fmt.Fprintf(u.out, "\r%3d%%", 100*sent/total) }))
	if u.failures++; err != nil {
		return err
	}
	if u.failures = 0; res.OK {
		fmt.Fprintf(u.out, "\rstored: %q\n", path)
		u.known = append(u.known, casa.KeyedWrite{Key: id, Done: true})
	}
	return res.Err()
}

// Receipts stores each document and picture of a folder in Casa once, however often it runs.
package main

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"testing/fstest"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/examples/internal/bulk"
	"github.com/casa-sdk/casa-go/examples/internal/connect"
	"github.com/casa-sdk/casa-go/examples/internal/localstore"
)

const usage = `Usage: go run ./examples/receipts [flags] [FOLDER]

Stores the documents and pictures in FOLDER, or two samples, in Casa's receipts folder. It
knows a file by its content, so one that is moved, renamed or copied is not stored again.
It lists what it skips: other kinds of file, unfinished files, and folders such as a recycle
bin. The run fails if a receipt cannot be read, as when a cloud drive has not downloaded it.

` + bulk.Usage

const keyPrefix = "receipts/"

var samples = fstest.MapFS{
	"2025/scan.txt": {Data: []byte("A sample receipt.")},
	"2026/scan.txt": {Data: []byte("Another one.")},
}

func main() { connect.Main(run) }

func run(ctx context.Context, args []string, out io.Writer) error {
	flags := connect.NewFlags(usage, out)
	options := bulk.AddFlags(flags)
	storePath := flags.String("store", "", localstore.FlagUsage)
	if err := flags.Parse(args, 1); err != nil {
		return err
	}
	var folder fs.FS = samples
	if flags.NArg() > 0 {
		path, err := findFolder(flags.Arg(0))
		if err != nil {
			return fmt.Errorf("nothing was sent: %w", err)
		}
		folder = os.DirFS(path)
	}

	// The folder is scanned only once, so the files that are sent are those in the plan that the user approved. A
	// file that is added later waits for the next run.
	files := &scanner{folder: folder, out: out}
	receipts, err := files.scan(ctx)
	if err != nil {
		return fmt.Errorf("nothing was sent from %q: %w", flags.Arg(0), err)
	}
	send := func(ctx context.Context, client *casa.Client) error {
		allStored, err := storeAll(ctx, client, receipts, out)
		if err != nil {
			return err
		}
		if !allStored || files.leftOut {
			return fmt.Errorf("%w: some files are not known to be stored", bulk.ErrUnfinished)
		}
		return nil
	}
	return options.Run(ctx, bulk.Job{KeyPrefix: keyPrefix, StorePath: *storePath, Send: send}, out)
}

// storeAll continues after an error that concerns only one file.
func storeAll(ctx context.Context, client *casa.Client, receipts []receipt, out io.Writer) (allStored bool, _ error) {
	earlier, err := client.KeyedWrites(ctx, keyPrefix)
	if err != nil {
		return false, err
	}
	allStored = true
	for _, r := range receipts {
		err := store(ctx, client, r, earlier, out)
		if stop := bulk.Stop(err); stop != nil {
			return false, stop
		}
		if err != nil {
			fmt.Fprintf(out, "\rleft out: %q: %v\n", r.path, err)
			allStored = false
		}
	}
	return allStored, nil
}

// store uploads a receipt, unless one of the earlier writes has done so or may have.
func store(ctx context.Context, client *casa.Client, r receipt, earlier []casa.KeyedWrite, out io.Writer) error {
	// An idempotency key ends with the home's name. An earlier run may have named no home, or the home may have been
	// renamed since, so earlier writes are matched by the start of their key and by the home that the store has.
	contentKey := fmt.Sprintf("%s%x/", keyPrefix, r.sum)
	for _, write := range earlier {
		isSameUpload := strings.HasPrefix(write.Key, contentKey) && bulk.MayBeOneHome(write.Home, client.Home())
		if !isSameUpload {
			continue
		}
		if !write.Done {
			return fmt.Errorf("an earlier upload got no answer: %w", casa.ErrOutcomeUnknown)
		}
		fmt.Fprintf(out, "already stored: %q\n", r.path)
		return nil
	}

	res, err := client.UploadToFiles(ctx, casa.UploadToFilesArgs{Folder: casa.FolderFinanceExpensesReceipts},
		casa.WithAttachments(r.file),
		casa.WithIdempotencyKey(contentKey+client.Home()),
		casa.WithLowPriority(),
		casa.WithProgress(func(sent, total int64) { fmt.Fprintf(out, "\r%3d%%", 100*sent/total) }))
	if err != nil {
		return err
	}
	if res.OK && !res.Planned {
		fmt.Fprintf(out, "\rstored: %q\n", r.path)
	}
	return res.Err()
}

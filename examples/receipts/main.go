// Receipts stores every file of a folder in Casa's receipts folder, several in
// a call, and lists what became of each. Without a folder it makes samples.
//
//	go run ./examples/receipts [FOLDER]
//
// It keeps no record, so a second run stores the files a second time.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/examples/internal/connect"
)

func main() { connect.Main(run) }

// receipt is a file and its path in the folder.
type receipt struct {
	path string
	file casa.Attachment
}

// report holds a line for each file, by what became of it.
type report map[string][]string

func (r report) add(outcome, path, why string) {
	r[outcome] = append(r[outcome], strings.TrimSpace(fmt.Sprintf("%q %s", path, why)))
}

func run(ctx context.Context, args []string, out io.Writer) error {
	folder := samples()
	if len(args) > 1 {
		return errors.New("usage: receipts [FOLDER]")
	} else if len(args) == 1 {
		folder = os.DirFS(args[0])
	}
	outcomes := report{}
	receipts, err := gather(folder, outcomes)
	if err != nil {
		return fmt.Errorf("reading the folder %q: %w", args, err)
	}
	conn, err := connect.Open(out)
	if err != nil {
		return err
	}
	defer conn.Close()

	bar := newBar(out, receipts)
	for batch := range slices.Chunk(receipts, casa.MaxAttachments) {
		outcome, why := store(ctx, conn.Client, batch, bar)
		for _, r := range batch {
			outcomes.add(outcome, r.path, why)
		}
	}

	fmt.Fprintln(out)
	for _, outcome := range []string{"stored", "refused", "skipped", "failed", "unknown"} {
		fmt.Fprintf(out, "%s: %d\n", outcome, len(outcomes[outcome]))
		for _, line := range outcomes[outcome] {
			fmt.Fprintln(out, " ", line)
		}
	}
	if len(outcomes["stored"]) < len(receipts) {
		return errors.New("some files are not known to be stored")
	}
	return nil
}

func gather(folder fs.FS, outcomes report) (receipts []receipt, err error) {
	err = fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case path == ".":
			return err
		case err != nil:
			outcomes.add("skipped", path, err.Error())
		case strings.HasPrefix(entry.Name(), ".") || entry.Type() == fs.ModeSymlink:
			outcomes.add("skipped", path, "is hidden or a link")
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir():
			if file, err := casa.FSAttachment(folder, path); err != nil {
				outcomes.add("skipped", path, err.Error())
			} else {
				receipts = append(receipts, receipt{path, file})
			}
		}
		return nil
	})
	return receipts, err
}

func store(ctx context.Context, client *casa.Client, batch []receipt, bar *bar) (outcome, why string) {
	var files []casa.Attachment
	for _, r := range batch {
		files = append(files, r.file)
	}
	res, err := client.UploadToFiles(ctx, casa.UploadToFilesArgs{Folder: casa.FolderFinanceExpensesReceipts},
		casa.WithAttachments(files...), casa.WithProgress(bar.next(batch)))
	switch {
	case errors.Is(err, casa.ErrOutcomeUnknown):
		return "unknown", err.Error()
	case err != nil:
		return "failed", err.Error()
	case !res.OK:
		return "refused", res.Text
	}
	return "stored", ""
}

func samples() fs.FS {
	folder := fstest.MapFS{"blank-scan.pdf": {}}
	for i := range 7 {
		folder[fmt.Sprintf("receipt-%d.txt", i+1)] = &fstest.MapFile{Data: []byte(strings.Repeat("A sample receipt.\n", 2000*(i+1)))}
	}
	return folder
}

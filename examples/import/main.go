// Import moves a house into Casa: floors, rooms, and appliances with their
// warranties and receipts. It is safe to run again. See usage.txt, or run it with -h.
//
// To adapt it, copy this folder into your own module, without its tests and testdata.
package main

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/casa-sdk/casa-go/examples/bulkrun"
)

//go:embed usage.txt
var usage string

func main() { bulkrun.Main(run) }

func run(ctx context.Context, args []string, out io.Writer) error {
	m := mover{out: out, givenIDs: map[string]string{}}
	flags, options := bulkrun.NewFlags(usage, out)
	storePath := flags.String("store", "",
		"remember the writes in this SQLite `FILE`, and not in FOLDER/import-journal.db")
	journal := flags.String("journal", "",
		"take over this `FILE` of v0.1.0, and not FOLDER/import-journal.jsonl; the store goes beside it")
	flags.BoolVar(&m.allowRemoved, "allow-removed", false, "go on although entries have left house.json")
	var deleted []string
	const forgetUsage = "forget the record with this `KEY`, which was deleted in the app, and send nothing"
	flags.Func("forget", forgetUsage, func(key string) error {
		deleted = append(deleted, key)
		return nil
	})
	flags.Func("id", "the id in Casa of an entry whose id the store lacks or has wrong: `KEY=RECORD_ID`", m.addID)
	flags.BoolVar(&m.adoptExisting, "adopt", false,
		"take over each record that Casa already has under an entry's name, and give it the entry's values")
	flags.Func("new", "create the entry with this `KEY` although Casa has a record with its name", m.addNewKey)
	if err := flags.Parse(args, 1); err != nil {
		return err
	}
	folder, defaultJournal := os.DirFS(flags.Arg(0)), filepath.Join(flags.Arg(0), "import-journal.jsonl")
	if flags.NArg() == 0 {
		config, _ := os.UserConfigDir() // If there is none, the working directory is used.
		folder, defaultJournal = sample(200), filepath.Join(config, "casa-go", "import-sample.jsonl")
	}
	var err error
	m.steps, err = load(folder)
	if err != nil {
		return fmt.Errorf("nothing was sent from %q:\n%w", flags.Arg(0), err)
	}

	*journal = cmp.Or(*journal, defaultJournal)
	defaultStore := strings.TrimSuffix(*journal, ".jsonl") + ".db"
	job := bulkrun.Job{KeyPrefix: keyPrefix, StorePath: cmp.Or(*storePath, defaultStore)}
	job.Prepare = func(ctx context.Context, s *bulkrun.Session) error {
		m.allNew = s.Sandbox != nil // The built-in sandbox's own records are not part of anybody's house.
		if err := takeOver(ctx, *journal, s, options.FormerHome, out); err != nil {
			return fmt.Errorf("the journal %s: %w", *journal, err)
		}
		return forget(ctx, s.Client, deleted, out)
	}
	// If -forget also imported, the same command run again would make the record a second time.
	if deleted == nil {
		job.Send = m.move
	} else if len(m.givenIDs) > 0 || len(m.newKeys) > 0 || m.adoptExisting {
		return errors.New("give -forget in a run of its own, without -id, -new and -adopt")
	}
	return options.Run(ctx, job, out)
}

// Import moves a house into Casa: floors, rooms, and appliances with their
// warranties and receipts. It is safe to run again. See usage.txt, or run it with -h.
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

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/examples/internal/connect"
	"github.com/casa-sdk/casa-go/examples/internal/doubts"
	"github.com/casa-sdk/casa-go/examples/internal/localstore"
)

//go:embed usage.txt
var usage string

func main() { connect.Main(run) }

func run(ctx context.Context, args []string, out io.Writer) error {
	m := mover{out: out}
	flags := connect.NewFlags(usage, out)
	useReal, verdicts := flags.Real(), doubts.AddFlags(flags)
	storePath := flags.String("store", "", "remember the writes in this SQLite `FILE`, and not in FOLDER/import-journal.db")
	journal := flags.String("journal", "", "take over this `FILE` of v0.1.0, and not FOLDER/import-journal.jsonl; the store goes beside it")
	flags.BoolVar(&m.allowRemoved, "allow-removed", false, "go on although entries have left house.json")
	if err := flags.Parse(args, 1); err != nil {
		return err
	}
	folder, defaultJournal := os.DirFS(flags.Arg(0)), filepath.Join(flags.Arg(0), "import-journal.jsonl")
	if flags.NArg() == 0 {
		config, _ := os.UserConfigDir() // with no such folder, the working directory serves
		folder, defaultJournal = sample(200), filepath.Join(config, "casa-go", "import-sample.jsonl")
	}
	steps, err := load(folder)
	if err != nil {
		return fmt.Errorf("nothing was sent from %q:\n%w", flags.Arg(0), err)
	}

	*journal = cmp.Or(*journal, defaultJournal)
	session, err := localstore.Connect(ctx, *useReal, cmp.Or(*storePath, strings.TrimSuffix(*journal, ".jsonl")+".db"), out)
	if err != nil {
		return err
	}
	defer session.Close()
	if err := takeOver(ctx, *journal, session, out); err != nil {
		return fmt.Errorf("the journal %s: %w", *journal, err)
	}
	m.client = session.Client
	if m.oldDoubts, err = verdicts.Settle(ctx, m.client, out); err == nil {
		err = m.move(casa.ContextWithGracefulCancel(ctx), steps)
	}
	return errors.Join(err, doubts.Report(ctx, m.client, keyPrefix, out))
}

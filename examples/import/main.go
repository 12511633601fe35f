// Import moves a house into Casa: floors, rooms, and appliances with their
// warranties and receipts. It is safe to run again after a crash at any point.
//
//	go run ./examples/import [flags] [FOLDER]
//
// Without a folder it makes a sample house of 200 appliances. On the built-in
// sandbox nothing is kept, so a run there is a rehearsal.
//
// # The house
//
// FOLDER holds the receipts and house.json, in UTF-8:
//
//	{
//	  "floors": [
//	    {"name": "Ground", "level": 0, "rooms": [{"name": "Kitchen", "type": "kitchen"}]}
//	  ],
//	  "appliances": [
//	    {
//	      "name": "Fridge", "purchase_date": "2026-03-14", "purchase_price": 1299.99,
//	      "warranty": {"provider": "Bosch", "end_date": "2028-03-14"},
//	      "receipt": "receipts/fridge.pdf"
//	    }
//	  ]
//	}
//
// The other fields are those of create_floor, create_room, create_inventory_item
// and create_warranty in docs/tools.md, without home, floor_id and item_id. Only
// names are required, and null is unset. The file and its receipts are checked
// before anything is sent.
//
// An entry is known by its name, whatever its case and spacing, and a room by
// its floor's too. Reorder and add as you like. Other changes to an entry that
// is already in Casa are not sent: make them in the app.
//
// # The journal
//
// Each write is noted in a journal before it is sent, and its outcome after. A
// later run sends only what is known not to have happened, refusals included.
// The journal is all that stands against duplicates, so keep it. It belongs to
// one base URL and home, and cannot tell two accounts there apart.
//
// A write with no outcome is listed with its correlation ID, and what depends on
// it waits. Look for that ID in the home's Activity, then run again with -found
// or -not-there. The exit status is 1 while anything is open.
//
// # Flags
//
//	-found CORRELATION_ID[=RECORD_ID]
//		The write happened. Give the record's id for a floor or an appliance.
//		Give it again to correct it. May be repeated.
//	-not-there CORRELATION_ID
//		The write did not happen, so send it. May be repeated.
//	-allow-removed
//		Go on although the journal has entries that house.json has not. Without
//		it the run stops, because a renamed entry would be made a second time.
//	-journal FILE
//		In place of FOLDER/import-journal.jsonl or, for the sample house,
//		casa-go/import-sample.jsonl in the user's configuration folder. The
//		built-in sandbox always has a temporary journal.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/casa-sdk/casa-go/examples/internal/connect"
)

func main() { connect.Main(run) }

type options struct {
	folder, journal string
	allowRemoved    bool
	verdicts        []entry // a person's word on writes in doubt
}

func run(ctx context.Context, args []string, out io.Writer) error {
	opts, err := parseFlags(args, out)
	if errors.Is(err, flag.ErrHelp) {
		return nil
	} else if err != nil {
		return err
	}
	folder := os.DirFS(opts.folder)
	if opts.folder == "" {
		if folder, err = sample(200); err != nil {
			return err
		}
	}
	steps, err := load(folder)
	if err != nil {
		return fmt.Errorf("nothing was sent from %q:\n%w", opts.folder, err)
	}
	conn, err := connect.Open(out)
	if err != nil {
		return err
	}
	defer conn.Close()

	if conn.Sandbox != nil {
		// The sandbox forgets its records, so its journal must not outlive it.
		dir, err := os.MkdirTemp("", "casa-import")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(dir) }()
		opts.journal = filepath.Join(dir, "journal.jsonl")
	} else if opts.journal == "" {
		if opts.journal, err = defaultJournal(opts.folder); err != nil {
			return err
		}
	}
	j, err := openJournal(opts.journal, strings.TrimRight(conn.BaseURL, "/"), conn.Client.Home())
	if err != nil {
		return fmt.Errorf("journal %s: %w", opts.journal, err)
	}
	defer j.Close()
	fmt.Fprintln(out, "Journal:", opts.journal)

	for _, verdict := range opts.verdicts {
		if err := j.settle(verdict); err != nil {
			return err
		}
	}
	if !opts.allowRemoved {
		err = checkRemoved(steps, j)
	}
	if err == nil {
		err = move(ctx, conn.Client, steps, j, out)
	}
	return errors.Join(err, report(steps, j, out))
}

func parseFlags(args []string, out io.Writer) (opts options, err error) {
	flags := flag.NewFlagSet("import", flag.ContinueOnError)
	flags.SetOutput(out)
	flags.StringVar(&opts.journal, "journal", "", "keep the journal in this `FILE`")
	flags.BoolVar(&opts.allowRemoved, "allow-removed", false, "go on although entries have left house.json")
	flags.Func("found", "a write in doubt happened: `CORRELATION_ID[=RECORD_ID]`", func(s string) error {
		correlationID, id, _ := strings.Cut(s, "=")
		opts.verdicts = append(opts.verdicts, entry{Event: done, CorrelationID: correlationID, ID: strings.TrimSpace(id)})
		return nil
	})
	flags.Func("not-there", "the write with this `CORRELATION_ID` did not happen", func(s string) error {
		opts.verdicts = append(opts.verdicts, entry{Event: notDone, CorrelationID: s})
		return nil
	})
	if err := flags.Parse(args); err != nil {
		return opts, err
	}
	opts.folder = flags.Arg(0)
	// An empty argument is an unset shell variable, not a wish for the sample.
	if flags.NArg() > 1 || flags.NArg() == 1 && opts.folder == "" {
		return opts, errors.New("usage: import [flags] [FOLDER]")
	}
	return opts, nil
}

func defaultJournal(folder string) (string, error) {
	if folder != "" {
		return filepath.Join(folder, "import-journal.jsonl"), nil
	}
	// The sample has no folder, and a cache or the working directory would not last.
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("name a journal with -journal: %w", err)
	}
	dir = filepath.Join(dir, "casa-go")
	return filepath.Join(dir, "import-sample.jsonl"), os.MkdirAll(dir, 0o700)
}

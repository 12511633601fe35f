// Doubts lists the writes in doubt in a SQLite store, and records what a person
// found out about them. It needs no API key, and never calls Casa.
package main

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/examples/internal/connect"
	"github.com/casa-sdk/casa-go/examples/internal/localstore"
)

const usage = `Usage: go run ./examples/doubts [flags]

Lists the writes that got no answer, for every account in a SQLite store. It needs no
key and sends nothing. Look for each write in Casa's Activity, and then give -found
or -not-there with its ID. Both can be repeated.

Add the id of the record that a write made, so that it can be updated later. A write
that is not there is sent again by its program's next run. A slow write can still
land, so wait some minutes before you say so. If that send gets no answer either, it
has a new ID.`

// doubt is one send, with a client of its account.
type doubt struct {
	casa.WriteInDoubt
	shortID, account string
	client           *casa.Client
}

// verdict is what a person found out about a write.
type verdict struct {
	found    bool
	recordID string
}

// verdicts holds the verdicts of the command line, by the short ID of their writes.
type verdicts map[string]verdict

func (v verdicts) add(id string, next verdict) error {
	id = strings.ToLower(strings.TrimSpace(id))
	if earlier, given := v[id]; given && earlier != next {
		return errors.New("that write has another verdict already")
	}
	v[id] = next
	return nil
}

func main() { connect.Main(run) }

func run(ctx context.Context, args []string, out io.Writer) error {
	given := verdicts{}
	flags := connect.NewFlags(usage, out)
	path := flags.String("store", "", "the SQLite `FILE`, if it is not casa-go/store.db in your configuration folder, "+
		"which receipts and mcp-server use; the import's is FOLDER/import-journal.db")
	flags.Func("found", "this write happened: `ID[=RECORD_ID]`", func(arg string) error {
		id, recordID, _ := strings.Cut(arg, "=")
		return given.add(id, verdict{found: true, recordID: recordID})
	})
	flags.Func("not-there", "the write with this `ID` did not happen", func(id string) error {
		return given.add(id, verdict{})
	})
	if err := flags.Parse(args, 0); err != nil {
		return err
	}

	store, err := localstore.OpenExisting(ctx, *path)
	if err != nil {
		return err
	}
	defer store.Close()
	fmt.Fprintln(out, "Store:", store.Path)
	doubts, err := list(ctx, store)
	if err != nil {
		return err
	}
	return settleAndShow(ctx, doubts, given, out)
}

// settleAndShow settles the doubts that have a verdict, and prints the rest.
func settleAndShow(ctx context.Context, doubts []doubt, given verdicts, out io.Writer) error {
	var failures []error
	unsettled := 0
	for _, d := range doubts {
		if verdict, ok := given[d.shortID]; ok {
			delete(given, d.shortID)
			err := d.settle(ctx, verdict, out)
			if err == nil {
				continue
			}
			failures = append(failures, err)
		}
		unsettled++
		fmt.Fprintf(out, "\n%s  %s\n  sent %s, correlation ID %q\n  key %q, account %q\n",
			d.shortID, d.Summary, d.SentAt.Local().Format("2006-01-02 15:04:05 MST"), d.CorrelationID, d.Key, d.account)
	}
	fmt.Fprintf(out, "\nWrites in doubt: %d\n", unsettled)
	if unsettled > 0 {
		fmt.Fprintln(out, "Look for each in Casa, then run again with -found ID[=RECORD_ID] or -not-there ID.")
	}
	for id := range given {
		failures = append(failures,
			fmt.Errorf("no write in doubt has the ID %q: it is mistyped, or that send is settled already", id))
	}
	return errors.Join(failures...)
}

func list(ctx context.Context, store *localstore.Store) (doubts []doubt, _ error) {
	accounts, err := store.Accounts(ctx)
	if err != nil {
		return nil, err
	}
	for _, account := range accounts {
		// Listing and settling use the store alone, so any key will do.
		client, err := casa.NewClient(rand.Text(), casa.WithStore(store.Store, account))
		if err != nil {
			return nil, err
		}
		writes, err := client.WritesInDoubt(ctx)
		if err != nil {
			return nil, err
		}
		for _, w := range writes {
			sum := sha256.Sum256([]byte(account + "\x00" + w.ID)) // short enough to type
			doubts = append(doubts, doubt{w, fmt.Sprintf("%x", sum[:6]), account, client})
		}
	}
	return doubts, nil
}

func (d doubt) settle(ctx context.Context, v verdict, out io.Writer) error {
	if !v.found {
		if err := d.client.SettleAsNotDone(ctx, d.WriteInDoubt); err != nil {
			return err
		}
		fmt.Fprintf(out, "\nSettled as not done: %s\n", d.Summary)
		return nil
	}
	if err := d.client.SettleAsDone(ctx, d.WriteInDoubt, v.recordID); err != nil {
		return err
	}
	fmt.Fprintf(out, "\nSettled as done: %s\n", d.Summary)
	if v.recordID == "" && strings.HasPrefix(d.Tool, "create_") {
		fmt.Fprintf(out, "Without the record's id, no sync can update it. "+
			"Its program can give the id later, for the key %q.\n", d.Key)
	}
	return nil
}

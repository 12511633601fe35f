package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/examples/bulkrun"
)

const keyPrefix = "import/"

// withFlags rewrites the library's advice so that it names this program's flags instead of functions.
var withFlags = strings.NewReplacer(
	"Forget the key", "run once with -forget",
	"and Ensure will", "and the next run will",
	"id with Adopt", "id with -id",
)

// mover sends the steps of a house to Casa.
type mover struct {
	out          io.Writer
	steps        []step
	allowRemoved bool
	hadJournal   bool
	givenIDs     map[string]string // by key, as the user typed it

	client *casa.Client
	known  map[string]casa.KeyedWrite // before the first step, by key without the prefix
}

// move sends one write at a time, so that a crash leaves at most one in doubt.
func (m *mover) move(ctx context.Context, client *casa.Client) (err error) {
	m.client = client
	m.known, err = knownKeys(ctx, client)
	if err != nil {
		return err
	}
	preparations := []func(context.Context) error{m.checkHome, m.followNames, m.adoptIDs, m.checkRemoved}
	for _, prepare := range preparations {
		if err := prepare(ctx); err != nil {
			return err
		}
	}
	ids := map[string]string{} // the record id of each step that is done, by key
	planned := false
	defer func() {
		if !planned {
			fmt.Fprintf(m.out, "Done: %d of %d writes.\n", len(ids), len(m.steps))
		}
	}()
	for i, s := range m.steps {
		if ctx.Err() != nil {
			return bulkrun.Stop(context.Cause(ctx))
		}
		parentID, parentIsDone := ids[s.parent]
		if s.parent != "" && !parentIsDone {
			fmt.Fprintf(m.out, "skipped: %s waits for %s\n", s.key, s.parent)
			continue
		}
		if parentIsDone && parentID == "" {
			fmt.Fprintf(m.out, "skipped: %s needs the id of %s: pass -id %q\n", s.key, s.parent, s.parent+"=RECORD_ID")
			continue
		}
		res, err := m.send(ctx, s, parentID)
		if err == nil {
			err = res.Err()
		}
		switch stop := bulkrun.Stop(err); {
		case stop != nil:
			return stop
		case errors.Is(err, casa.ErrOutcomeUnknown):
			fmt.Fprintf(m.out, "no answer: %s: %v\n", s.key, errors.Unwrap(err))
			continue
		case err != nil:
			fmt.Fprintf(m.out, "not done: %s: %s\n", s.key, withFlags.Replace(err.Error()))
			continue
		case res.Planned:
			planned = true
		case !res.Replayed:
			fmt.Fprintf(m.out, "%d of %d: %s for %s\n", i+1, len(m.steps), res.Tool, s.key)
		}
		ids[s.key], _ = res.CreatedID() // The step is done even if Casa gave no id.
	}
	if len(ids) < len(m.steps) {
		return fmt.Errorf("%w: fix the cause and run it again", bulkrun.ErrUnfinished)
	}
	return nil
}

func (m *mover) checkHome(context.Context) error {
	for _, w := range m.known {
		if w.Home != m.client.Home() {
			return fmt.Errorf("this house went into the home %q: set CASA_HOME as before, or name another -store. "+
				"If that home is now called as in CASA_HOME, run once with -former-home %[1]q", w.Home)
		}
	}
	return nil
}

// checkRemoved stops a run that could make a record again under a new name.
func (m *mover) checkRemoved(context.Context) error {
	removed, added := maps.Clone(m.known), false
	for _, s := range m.steps {
		added = added || s.kind != "receipt" && m.known[s.key].Key == ""
		delete(removed, s.key)
	}
	if m.allowRemoved || !added || len(removed) == 0 {
		return nil
	}
	return fmt.Errorf("nothing was sent, as these were imported but are no longer in house.json: %q\n"+
		`A renamed entry would be made a second time. Give it its old name as "former_name", or pass -allow-removed`,
		slices.Sorted(maps.Keys(removed)))
}

// send makes the write of one step. A receipt has a key of its own only if it came from the old journal.
func (m *mover) send(ctx context.Context, s step, parentID string) (*casa.Result, error) {
	if _, fromJournal := m.known[s.key]; s.kind == "receipt" && fromJournal {
		return m.client.AttachFile(ctx, casa.AttachFileArgs{TargetType: casa.TargetTypeItem, TargetID: parentID},
			casa.WithAttachments(s.files...), casa.WithIdempotencyKey(keyPrefix+s.key))
	}
	if s.kind == "receipt" {
		s.kind, s.key = "appliance", s.parent // Ensure gets the appliance again, now with its file.
	}
	return kinds[s.kind].ensure(ctx, m.client, s.under(parentID))
}

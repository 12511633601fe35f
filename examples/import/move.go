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
	"give the id with Client.SettleAsDone and that key, or with Adopt", "give the id with -id",
	"keep its old value with WithUnsetFieldsKept", "put its old value back",
	"Adopt the record again with empty arguments", "run once with -id KEY=RECORD_ID",
	"Adopt it if it is the same one, or else use WithDuplicateAllowed",
	"if it is the same one, run with -adopt or -id KEY=RECORD_ID, and if not, with -new KEY",
)

// mover sends the steps of a house to Casa.
type mover struct {
	out           io.Writer
	steps         []step
	allowRemoved  bool
	adoptExisting bool
	allNew        bool              // as if -new named every entry
	givenIDs      map[string]string // by key, as the user typed it
	newKeys       []string          // as the user typed them

	client *casa.Client
	known  map[string]casa.KeyedWrite // before the first step, by key without the prefix
}

// progress is what one pass over the steps has done so far.
type progress struct {
	ids         map[string]string // the record id of each step that is done, by key
	created     map[string]bool   // the keys whose records this pass has created
	planned     bool              // it is a dry run, and has planned a write
	unavailable map[string]error  // by tool, why the client holds its writes back
}

// move sends one write at a time, so that a crash leaves at most one in doubt.
func (m *mover) move(ctx context.Context, client *casa.Client) (err error) {
	m.client = client
	m.known, err = knownKeys(ctx, client)
	if err != nil {
		return err
	}
	preparations := []func(context.Context) error{m.checkHome, m.checkTypedKeys, m.followNames, m.adoptIDs, m.checkRemoved}
	for _, prepare := range preparations {
		if err := prepare(ctx); err != nil {
			return err
		}
	}

	done := &progress{ids: map[string]string{}, created: map[string]bool{}, unavailable: map[string]error{}}
	defer func() {
		if !done.planned {
			fmt.Fprintf(m.out, "Done: %d of %d writes.\n", len(done.ids), len(m.steps))
		}
	}()
	for i := range m.steps {
		if ctx.Err() != nil {
			return bulkrun.Stop(context.Cause(ctx))
		}
		if err := m.moveStep(ctx, i, done); err != nil {
			return err
		}
	}
	switch {
	case len(done.unavailable) > 0:
		tool := slices.Min(slices.Collect(maps.Keys(done.unavailable)))
		return fmt.Errorf("%w, and it is safe to run again: %w", bulkrun.ErrUnfinished, done.unavailable[tool])
	case len(done.ids) < len(m.steps):
		return fmt.Errorf("%w: fix the cause and run it again", bulkrun.ErrUnfinished)
	}
	return nil
}

// moveStep sends a step and prints how it went. It returns an error only if the run must stop.
func (m *mover) moveStep(ctx context.Context, index int, done *progress) error {
	s := m.steps[index]
	parentID, parentIsDone := done.ids[s.parent]
	if s.parent != "" && !parentIsDone {
		fmt.Fprintf(m.out, "skipped: %s waits for %s\n", s.key, s.parent)
		return nil
	}
	if parentIsDone && parentID == "" {
		fmt.Fprintf(m.out, "skipped: %s needs the id of %s: pass -id %q\n", s.key, s.parent, s.parent+"=RECORD_ID")
		return nil
	}

	var res *casa.Result
	var err error
	if m.mayAdopt(s, done) {
		res, err = m.adoptOrSend(ctx, s, parentID)
	} else {
		res, err = casa.Check(m.send(ctx, s, parentID))
	}
	failure, _ := errors.AsType[*casa.CallError](err)
	switch {
	case failure != nil && errors.Is(err, casa.ErrUnavailable):
		// Other tools may still work. If none does, the client holds their writes back too.
		done.unavailable[failure.Tool] = err
		fmt.Fprintf(m.out, "not sent: %s, because Casa's %s is failing\n", s.key, failure.Tool)
	case errors.Is(err, errUnclear):
		fmt.Fprintf(m.out, "not done: %s: %v\n", s.key, err)
	case bulkrun.Stop(err) != nil:
		return bulkrun.Stop(err)
	case errors.Is(err, casa.ErrOutcomeUnknown):
		fmt.Fprintf(m.out, "no answer: %s: %v\n", s.key, errors.Unwrap(err))
	case err != nil:
		fmt.Fprintf(m.out, "not done: %s: %s\n", s.key, withFlags.Replace(err.Error()))
	default:
		done.ids[s.key], _ = res.CreatedID() // The step is done even if Casa gave no id.
		done.created[s.key] = !res.Replayed && res.Tool == kinds[s.kind].tool
		done.planned = done.planned || res.Planned
		if !res.Planned && !res.Replayed {
			fmt.Fprintf(m.out, "%d of %d: %s for %s\n", index+1, len(m.steps), res.Tool, s.key)
		}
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
	var opts []casa.CallOption
	if m.isNew(s) {
		opts = append(opts, casa.WithDuplicateAllowed())
	}
	return kinds[s.kind].ensure(ctx, m.client, s.under(parentID), opts...)
}

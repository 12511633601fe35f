package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/casa-sdk/casa-go/casa"
)

const keyPrefix = "import/"
const maxUnanswered = 3 // ends a run in an outage, as each write in doubt is work for a person

var kinds = map[string]struct {
	tool, parentField string
	ensure            func(context.Context, *casa.Client, step) (*casa.Result, error)
}{
	"floor":     {"create_floor", "", ensure[casa.CreateFloorArgs]},
	"room":      {"create_room", "floor_id", ensure[casa.CreateRoomArgs]},
	"appliance": {"create_inventory_item", "", ensure[casa.CreateInventoryItemArgs]},
	"warranty":  {"create_warranty", "item_id", ensure[casa.CreateWarrantyArgs]},
	"receipt":   {tool: "attach_file"},
}

func ensure[Args casa.RecordArgs](ctx context.Context, client *casa.Client, s step) (*casa.Result, error) {
	var args Args
	encoded, err := json.Marshal(s.args)
	if err := errors.Join(err, json.Unmarshal(encoded, &args)); err != nil {
		return nil, err
	}
	return casa.Ensure(ctx, client, keyPrefix+s.key, args, casa.WithAttachments(s.files...), casa.WithLowPriority())
}

type mover struct {
	client       *casa.Client
	out          io.Writer
	allowRemoved bool
	known        map[string]casa.KeyedWrite // at the start, by key
	oldDoubts    map[string]bool            // by correlation ID
}

// checkKnown stops a run that could make a record again: in another home, or under a new name.
func (m *mover) checkKnown(ctx context.Context, steps []step) error {
	writes, err := m.client.KeyedWrites(ctx, keyPrefix)
	m.known = map[string]casa.KeyedWrite{}
	for _, w := range writes {
		if m.known[w.Key] = w; w.Home != m.client.Home() {
			return fmt.Errorf("this house went into the home %q: set CASA_HOME as before, or name another -store", w.Home)
		}
	}
	removed, added := maps.Clone(m.known), false
	for _, s := range steps {
		added = added || s.kind != "receipt" && m.known[keyPrefix+s.key].Key == ""
		delete(removed, keyPrefix+s.key)
	}
	if err != nil || m.allowRemoved || !added || len(removed) == 0 {
		return err
	}
	return fmt.Errorf("nothing was sent, as these were imported but are no longer in house.json: %q\n"+
		"A renamed entry would be made a second time. Put the old name back, or pass -allow-removed", slices.Sorted(maps.Keys(removed)))
}

// move sends one write at a time, so that a crash leaves at most one in doubt.
func (m *mover) move(ctx context.Context, steps []step) error {
	if err := m.checkKnown(ctx, steps); err != nil {
		return err
	}
	unanswered, ids := 0, map[string]string{} // ids has each step that is done
	defer func() { fmt.Fprintf(m.out, "Done: %d of %d writes.\n", len(ids), len(steps)) }()
	for i, s := range steps {
		if ctx.Err() != nil {
			return fmt.Errorf("stopped, and safe to run again: %w", context.Cause(ctx))
		}
		if id, done := ids[s.parent]; s.parent != "" && !done {
			fmt.Fprintf(m.out, "skipped: %s waits for %s\n", s.key, s.parent)
			continue
		} else if done && id == "" {
			fmt.Fprintf(m.out, "skipped: %s needs the id of %s: pass -found %s=RECORD_ID\n", s.key, s.parent, m.known[keyPrefix+s.parent].CorrelationID)
			continue
		}
		res, err := m.send(ctx, s, ids[s.parent])
		if err == nil {
			err = res.Err()
		}
		_, refused := errors.AsType[*casa.Refusal](err)
		switch failure, _ := errors.AsType[*casa.CallError](err); {
		case err == nil:
			unanswered = 0
			ids[s.key], _ = res.CreatedID() // without an id it is done all the same
		case refused || errors.Is(err, casa.ErrInvalid):
			fmt.Fprintf(m.out, "not done: %s: %v\n", s.key, err)
		case !errors.Is(err, casa.ErrOutcomeUnknown):
			return err // a bad key or a dead network would fail every other step too
		case !m.oldDoubts[failure.CorrelationID]:
			if unanswered++; unanswered == maxUnanswered {
				return fmt.Errorf("stopped, as %d writes in a row got no answer: %w", unanswered, failure.Err)
			}
		}
		if err == nil && !res.Replayed {
			fmt.Fprintf(m.out, "%d of %d: %s for %s\n", i+1, len(steps), res.Tool, s.key)
		}
	}
	if len(ids) < len(steps) {
		return errors.New("the import is not finished: mend the cause and run it again")
	}
	return nil
}

func (m *mover) send(ctx context.Context, s step, parentID string) (*casa.Result, error) {
	if _, fromJournal := m.known[keyPrefix+s.key]; s.kind == "receipt" && fromJournal {
		return m.client.AttachFile(ctx, casa.AttachFileArgs{TargetType: casa.TargetTypeItem, TargetID: parentID},
			casa.WithAttachments(s.files...), casa.WithIdempotencyKey(keyPrefix+s.key))
	} else if s.kind == "receipt" {
		s.kind, s.key = "appliance", s.parent // the same record again, now with its file
	} else if parentID != "" {
		s.args[kinds[s.kind].parentField] = parentID
	}
	return kinds[s.kind].ensure(ctx, m.client, s)
}

package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/google/uuid"

	"github.com/casa-sdk/casa-go/casa"
)

// maxUnanswered ends a run in an outage, as each write in doubt is work for a person.
const maxUnanswered = 3

// move sends the steps that are known not to have happened. It sends one at a
// time, so that a crash leaves at most one in doubt.
func move(ctx context.Context, client *casa.Client, steps []step, j *journal, out io.Writer) error {
	unanswered := 0
	for i, s := range steps {
		last, started := j.steps[s.key]
		parentID := j.steps[s.parent].ID
		if started && last.Event != notDone || s.parent != "" && parentID == "" {
			continue
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		e := entry{Event: intent, Step: s.key, CorrelationID: uuid.NewString()}
		if err := j.record(e); err != nil {
			return err
		}
		res, err := s.send(ctx, client, parentID, casa.WithCorrelationID(e.CorrelationID))
		switch {
		case errors.Is(err, casa.ErrOutcomeUnknown):
			fmt.Fprintf(out, "%s: %v\n", s.key, err)
			if unanswered++; unanswered == maxUnanswered {
				return fmt.Errorf("stopped, as %d writes in a row got no answer", unanswered)
			}
			continue
		case err != nil:
			e.Event, e.Reason = notDone, err.Error()
		case !res.OK:
			e.Event, e.Reason = notDone, "Casa refused: "+res.Text
		default:
			e.Event = done
			e.ID, _ = res.CreatedID() // without an id it is done all the same
		}
		unanswered = 0
		if err := j.record(e); err != nil {
			return err
		}
		// A bad key or a dead network would fail every other step too.
		if err != nil && !errors.Is(err, casa.ErrInvalid) {
			return err
		}
		if (i+1)%50 == 0 {
			fmt.Fprintf(out, "%d of %d\n", i+1, len(steps))
		}
	}
	return nil
}

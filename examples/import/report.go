package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// checkRemoved catches a renamed entry, which looks like one removed and one added.
func checkRemoved(steps []step, j *journal) error {
	removed, added := maps.Clone(j.steps), false
	maps.DeleteFunc(removed, func(_ string, e entry) bool { return e.Event == notDone })
	for _, s := range steps {
		if _, sent := removed[s.key]; !sent {
			added = true
		}
		delete(removed, s.key)
	}
	if !added || len(removed) == 0 {
		return nil
	}
	return fmt.Errorf("nothing was sent, as these are in the journal but no longer in house.json:\n  %s\n"+
		"A renamed entry would be made a second time. Put the old name back, or pass -allow-removed",
		strings.Join(slices.Sorted(maps.Keys(removed)), "\n  "))
}

// report lists what is open, and fails if anything is.
func report(steps []step, j *journal, out io.Writer) error {
	doubts := 0
	// These come from the journal, so that editing house.json hides none.
	for _, k := range slices.Sorted(maps.Keys(j.steps)) {
		if e := j.steps[k]; e.Event == intent {
			doubts++
			fmt.Fprintf(out, "in doubt: %s, correlation ID %s\n", k, e.CorrelationID)
		}
	}
	finished := 0
	for _, s := range steps {
		e := j.steps[s.key]
		parent, parentStarted := j.steps[s.parent]
		switch {
		case e.Event == done:
			finished++
		case e.Event == notDone && !e.ByPerson:
			fmt.Fprintf(out, "not done: %s: %s\n", s.key, e.Reason)
		case parent.Event == done && parent.ID == "":
			fmt.Fprintf(out, "skipped: %s needs the id of %s: pass -found %s=RECORD_ID\n", s.key, s.parent, parent.CorrelationID)
		case parentStarted && parent.Event != done:
			fmt.Fprintf(out, "skipped: %s waits for %s\n", s.key, s.parent)
		}
	}
	fmt.Fprintf(out, "Done: %d of %d writes.\n", finished, len(steps))
	if doubts > 0 {
		return errors.New("look for each write in doubt in the home's Activity, then run again with " +
			"-found CORRELATION_ID=RECORD_ID or -not-there CORRELATION_ID")
	}
	if finished < len(steps) {
		return errors.New("the import is not finished: mend the cause and run it again")
	}
	return nil
}

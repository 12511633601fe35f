package ledger

import (
	"errors"
	"slices"
)

// State is how far a key's latest write has come. These are all its moves:
//
//	NotSent --claim----> Waiting, Sending, Withdrawn
//	        --report---> InDoubt, Done                      (its sender knows better than who settled it)
//	        --Replace--> InDoubt, Done                      (it was made elsewhere)
//	Waiting --report---> Waiting, Sending, NotSent, Withdrawn
//	        --lapse----> NotSent
//	Sending --report---> Sending, Waiting, NotSent, Withdrawn, InDoubt, Done, Refused
//	        --lapse----> InDoubt
//	InDoubt --report---> Waiting, NotSent, Withdrawn, Done, Refused (its sender was only slow)
//	        --Settle---> NotSent, Done
//	        --claim----> Sending                            (Ensure sends an update again)
//	Done    --claim----> Sending                            (Ensure's next change)
//	        --report---> Done                               (Casa's answer replaces a person's word)
//	        --Replace--> Done                               (a record is adopted, or its id corrected)
//
// Forget removes the entry of any write that is not Waiting or Sending, and Edit keeps the state.
type State string

// The states.
const (
	NotSent State = ""         // as a rule there is no entry
	Waiting State = "waiting"  // a call holds the key, and is not on the wire
	Sending State = "sending"  // a call holds the key, and may be on the wire
	InDoubt State = "in doubt" // it was sent, and no answer came
	Done    State = "done"
	Refused State = "refused" // only if the key keeps refusals

	// Withdrawn is a write that was not sent, and that must not be sent by a later call with its key either.
	Withdrawn State = "withdrawn"
)

// ErrWithdrawn is the error of a write that is Withdrawn. Only a start of the water can be.
var ErrWithdrawn = errors.New("the start was withdrawn, because a stop was called after it: " +
	"start the water again, with a new idempotency key if it had one, only if it is still wanted")

// ErrChanged is an event that does not apply, because someone else has changed the write.
var ErrChanged = errors.New("another call has changed the key's write")

// Event is something that happens to a write.
type Event interface{ isEvent() }

type (
	// claim starts a send, if the entry is still the one that it was planned on.
	claim struct{ send, plannedOn Write }
	// report is a sender's news of its own send. With no new state, it renews the claim.
	report struct{ send Write }
	// lapse ends a claim that is no longer renewed.
	lapse struct{ seen Write }

	// Settle is a person's word on the send that had that [Write.SendID]. No answer means that it did not happen.
	Settle struct {
		SendID string
		Answer []byte
	}
	// Replace puts a write that was made elsewhere in place of the one that was Seen.
	Replace struct{ Write, Seen Write }
	// Forget removes the write that was Seen.
	Forget struct{ Seen Write }
	// Edit corrects what a write is said to have sent.
	Edit func(*Write)
)

func (claim) isEvent()   {}
func (report) isEvent()  {}
func (lapse) isEvent()   {}
func (Settle) isEvent()  {}
func (Replace) isEvent() {}
func (Forget) isEvent()  {}
func (Edit) isEvent()    {}

// reportable lists what a sender may report, by the state of its own entry. Once that
// has lapsed or been settled, the sender cannot go on sending, but can say how it ended.
var reportable = map[State][]State{
	Waiting: {Waiting, Sending, NotSent, Withdrawn},
	Sending: {Waiting, Sending, NotSent, Withdrawn, InDoubt, Done, Refused},
	InDoubt: {Waiting, NotSent, Withdrawn, Done, Refused},
	NotSent: {InDoubt, Done},
	Done:    {Done},
}

// transition returns what becomes of w by an event, and whether the event applies to it.
func transition(w Write, event Event) (next Write, applies bool) {
	next = w
	switch e := event.(type) {
	case claim:
		isChange := e.send.First != nil
		free := w.State == NotSent || isChange && (w.State == Done || w.Repeatable())
		return e.send, free && w.version == e.plannedOn.version

	case report:
		next.State, next.SentAt, next.Summary = e.send.State, e.send.SentAt, e.send.Summary
		next.Answer, next.ByPerson = e.send.Answer, false
		if next.State == Refused && !e.send.KeepRefusal {
			next.State, next.Answer = NotSent, nil
		}
		return next, w.Sender == e.send.Sender && slices.Contains(reportable[w.State], e.send.State)

	case lapse:
		if next.State = InDoubt; w.State == Waiting {
			next.State = NotSent
		}
		return next, w.UnderWay() && w.version == e.seen.version

	case Settle:
		next.State, next.Answer, next.ByPerson = Done, e.Answer, true
		if e.Answer == nil {
			next.State = NotSent
		}
		return next, w.State == InDoubt && w.SendID() == e.SendID

	case Replace:
		return e.Write, w.version == e.Seen.version && (w.State == NotSent || w.State == Done)

	case Forget:
		return Write{}, w.version == e.Seen.version && !w.UnderWay()

	case Edit:
		e(&next)
		return next, w.FirstWrite().State != NotSent && next.State == w.State
	}
	return w, false
}

package ledger

import (
	"errors"
	"slices"
)

// ErrChanged is the error for an event that does not apply, because someone else has changed the write.
var ErrChanged = errors.New("another call has changed the key's write")

// Event is something that happens to a write. [State] has the diagram of all events.
type Event interface {
	// transition returns the write as it is after the event, and whether the event applies to it.
	transition(current Write) (next Write, applies bool)
}

// claim takes the key for a write, if the key's entry is still the one on which that write was planned.
type claim struct{ write, plannedOn Write }

func (e claim) transition(current Write) (Write, bool) {
	changesRecord := e.write.First != nil
	acceptsChange := current.State == Done || current.Repeatable()
	free := current.State == NotSent || (changesRecord && acceptsChange)
	return e.write, free && current.version == e.plannedOn.version
}

// report is a sender's news about its own write. If the state is the same as before, it only renews the lease.
type report struct{ write Write }

// reportable lists the states that a sender may report, by the current state of its entry. After its lease
// has expired, a sender cannot go straight on with Sending, but it can still say how the attempt ended.
var reportable = map[State][]State{
	Waiting: {Waiting, Sending, NotSent, Withdrawn},
	Sending: {Waiting, Sending, NotSent, Withdrawn, InDoubt, Done, Refused},
	InDoubt: {Waiting, NotSent, Withdrawn, Done, Refused},
	NotSent: {InDoubt, Done},
	Done:    {Done},
}

func (e report) transition(current Write) (Write, bool) {
	if e.write.State == Withdrawn && current.FirstWrite().State == NotSent {
		// A withdrawal must be stored even if its call never claimed the key, or has lost its lease.
		return e.write, true
	}
	next := current
	next.State = e.write.State
	next.SentAt = e.write.SentAt
	next.Summary = e.write.Summary
	next.Answer = e.write.Answer
	next.ByPerson = false
	if next.State == Refused && !e.write.KeepRefusal {
		next.State, next.Answer = NotSent, nil
	}
	isOwnEntry := current.Sender == e.write.Sender
	return next, isOwnEntry && slices.Contains(reportable[current.State], e.write.State)
}

// expire ends a claim whose entry has not been renewed since it was seen.
type expire struct{ seen Write }

func (e expire) transition(current Write) (Write, bool) {
	next := current
	next.State = InDoubt
	if current.State == Waiting {
		next.State = NotSent
	}
	return next, current.UnderWay() && current.version == e.seen.version
}

// Settle is a person's verdict on a write in doubt.
type Settle struct {
	SendID string // the [Write.SendID] of the attempt that the person looked into
	Answer []byte // stands in for Casa's answer; nil if the write did not happen
}

func (e Settle) transition(current Write) (Write, bool) {
	next := current
	next.State = Done
	if e.Answer == nil {
		next.State = NotSent
	}
	next.Answer = e.Answer
	next.ByPerson = true
	return next, current.State == InDoubt && current.SendID() == e.SendID
}

// Replace stores a Write that no call is sending, such as an adopted record, if the key's entry is still Seen.
type Replace struct{ Write, Seen Write }

func (e Replace) transition(current Write) (Write, bool) {
	replaceable := current.State == NotSent || current.State == Done
	return e.Write, replaceable && current.version == e.Seen.version
}

// Forget removes the key's entry, if it is still Seen.
type Forget struct{ Seen Write }

func (e Forget) transition(current Write) (Write, bool) {
	return Write{}, !current.UnderWay() && current.version == e.Seen.version
}

// Edit corrects what is stored about a write, other than its state.
type Edit func(*Write)

func (edit Edit) transition(current Write) (Write, bool) {
	next := current
	edit(&next)
	keyIsUsed := current.FirstWrite().State != NotSent
	return next, keyIsUsed && next.State == current.State
}

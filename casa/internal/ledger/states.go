package ledger

import "errors"

// State is how far a key's latest write has come. These are all the transitions, with the [Event] that makes each:
//
//	NotSent --claim----> Waiting, Sending
//	        --report---> Withdrawn                 (a stop was called before the key was claimed)
//	        --report---> InDoubt, Done             (the sender corrects a person who settled it as not done)
//	        --Replace--> InDoubt, Done             (the write was made without this ledger, or under another key)
//	Waiting --report---> Waiting, Sending, NotSent, Withdrawn
//	        --expire---> NotSent
//	Sending --report---> Waiting, Sending, NotSent, Withdrawn, InDoubt, Done, Refused
//	        --expire---> InDoubt
//	InDoubt --report---> Waiting, NotSent, Withdrawn, Done, Refused (the sender was slow, and not dead)
//	        --Settle---> NotSent, Done
//	        --claim----> Sending                   (Ensure sends an update again)
//	Done    --claim----> Sending                   (Ensure sends the record's next change)
//	        --report---> Done                      (Casa's answer replaces what a person settled)
//	        --Replace--> Done                      (a record is adopted, or its id is corrected)
//
// Forget removes the entry of any write that is not Waiting or Sending. Edit never changes the state.
type State string

const (
	// NotSent is a key that is free. Usually it has no entry in the store.
	NotSent State = ""
	// Waiting is a key that a call has claimed, while no request of that call is in flight.
	Waiting State = "waiting"
	// Sending is a key that a call has claimed, while its request may be in flight.
	Sending State = "sending"
	// InDoubt is a write that may have reached Casa, and whose outcome nobody knows.
	InDoubt State = "in doubt"
	// Done is a write that Casa has carried out.
	Done State = "done"
	// Refused is a write that Casa has refused. It is stored only if [Key.KeepRefusal] is set.
	Refused State = "refused"
	// Withdrawn is a write that was not sent, and that a later call with its key must not send either.
	Withdrawn State = "withdrawn"
)

var allStates = []State{NotSent, Waiting, Sending, InDoubt, Done, Refused, Withdrawn}

// ErrWithdrawn is the error of a write that is Withdrawn. Only a start of the water can be.
var ErrWithdrawn = errors.New("the start was withdrawn, because a stop was called after it: " +
	"start the water again, with a new idempotency key if it had one, only if it is still wanted")

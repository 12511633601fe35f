package nosso

import (
	"maps"
	"strings"
	"sync"
	"time"
)

// historyRetention is how long a message is remembered after the last call that worked on it.
const historyRetention = 24 * time.Hour

// messageHistory remembers the messages of a client's toolsets, in order to
// recognize retries. A call is a retry of an earlier message with the same
// content in two cases:
//
//   - It has the same call ID.
//   - A model has not been told the earlier message's outcome, because it is still
//     in progress or was reported as unknown, and both are from the same day in
//     São Paulo. On another day, words such as "today" mean something else.
//
// Any other call is a new message, because people do send the same text twice, such as "yes".
type messageHistory struct {
	mu     sync.Mutex
	byCall map[callKey]*messageRecord
	byDay  map[dayKey]*messageRecord // the latest message with each content on each day
}

// messageContent holds the fields of a message that come from the model. The text's white space is normalized.
type messageContent struct {
	text    string
	context TellContext
}

type callKey struct {
	messageContent
	callID string
}

type dayKey struct {
	messageContent
	date string
}

func dateInSaoPaulo(t time.Time) string { return t.In(saoPaulo()).Format(time.DateOnly) }

// messageState is how far a message has got.
type messageState int

const (
	messageUnsent   messageState = iota // The server has not recorded it.
	messageInDoubt                      // It was approved and sent, and the server may have recorded it.
	messageAnswered                     // The server has recorded it and answered.
)

// messageRecord is one message and what has become of it. One call at a time holds it.
type messageRecord struct {
	message TellArgs // with its ID and time, which every retry sends unchanged

	// Only the call that holds the record may change these.
	state  messageState
	answer *Result // set if the state is messageAnswered
	denial error   // set if a person denied approval

	// The history's mutex guards these.
	released      chan struct{} // closed when the call that holds the record releases it; nil if none does
	releasedAt    time.Time
	outcomeMissed bool // a call was told that the outcome is unknown, and no retry has got the answer since
}

func (r *messageRecord) isHeld() bool { return r.released != nil }

// isObsolete reports whether the history no longer needs the record. A message
// that was not sent leaves no trace, so calling again starts afresh.
func (r *messageRecord) isObsolete() bool {
	return !r.isHeld() && (r.state == messageUnsent || time.Since(r.releasedAt) > historyRetention)
}

// acquire returns the record of the message that the call retries, or else a new record for message.
//
// If busy is nil, the caller now holds the record and must release it. Otherwise
// another call holds it, and the caller can try again once busy is closed.
func (h *messageHistory) acquire(callID string, message TellArgs) (record *messageRecord, busy <-chan struct{}) {
	content := messageContent{text: strings.Join(strings.Fields(message.Text), " "), context: message.Context}
	sameCall := callKey{content, callID}
	sameDay := dayKey{content, dateInSaoPaulo(message.At)}

	h.mu.Lock()
	defer h.mu.Unlock()
	if h.byCall == nil {
		h.byCall, h.byDay = map[callKey]*messageRecord{}, map[dayKey]*messageRecord{}
	}
	maps.DeleteFunc(h.byCall, func(_ callKey, r *messageRecord) bool { return r.isObsolete() })
	maps.DeleteFunc(h.byDay, func(_ dayKey, r *messageRecord) bool { return r.isObsolete() })

	latest := h.byDay[sameDay]
	switch {
	case h.byCall[sameCall] != nil:
		record = h.byCall[sameCall]
	case latest != nil && (latest.isHeld() || latest.outcomeMissed):
		record = latest
	default:
		record = &messageRecord{message: message}
		h.byDay[sameDay] = record
	}
	h.byCall[sameCall] = record

	if record.isHeld() {
		return record, record.released
	}
	record.released = make(chan struct{})
	return record, nil
}

// release lets the next call hold the record. wasRetry says whether the caller found the message already sent.
func (h *messageHistory) release(record *messageRecord, wasRetry bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if record.state == messageInDoubt {
		record.outcomeMissed = true
	} else if wasRetry {
		record.outcomeMissed = false
	}
	close(record.released)
	record.released, record.releasedAt = nil, time.Now()
}

// giveUp notes that a call has stopped waiting for the record, so its model will not learn the outcome.
func (h *messageHistory) giveUp(record *messageRecord) {
	h.mu.Lock()
	defer h.mu.Unlock()
	record.outcomeMissed = true
}

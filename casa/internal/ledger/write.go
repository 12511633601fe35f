package ledger

import (
	"strconv"
	"time"

	"github.com/casa-sdk/casa-go/internal/spec"
)

// LandsWithin is how soon Casa is assumed to carry out a write that got no answer, if it ever does.
const LandsWithin = 10 * time.Minute

// UserKeys is the group of the keys that callers choose, and the prefix of their IDs.
const UserKeys = "key/"

// Key identifies a write, and says how long the store keeps it.
type Key struct {
	ID    string `json:"-"`              // the entry's key in the store
	Name  string `json:"name"`           // the key as its user knows it, for messages
	Group string `json:"group,omitzero"` // what [Ledger.Writes] lists it by; ID must start with it

	// Keep is how long a finished write's entry lasts after its latest change, and
	// KeepInDoubt is the same for an unfinished write. Zero means for ever.
	Keep        time.Duration `json:"keep,omitzero"`
	KeepInDoubt time.Duration `json:"keepInDoubt,omitzero"`
	// KeepRefusal stores a refusal, so that a repeat gets it too. Without it, a refusal frees the key.
	KeepRefusal bool `json:"-"`
}

// UserKey returns the key that a caller has chosen, which is kept for ever.
func UserKey(name string) Key { return Key{ID: UserKeys + name, Name: name, Group: UserKeys} }

// Write is what the store holds about a key's latest write. It is a stored format, so its JSON names never change.
type Write struct {
	Version int `json:"version"` // of the format
	Key
	State         State     `json:"state"`
	Sender        string    `json:"owner"` // a random token of the call that claimed the key
	Tool          string    `json:"tool"`
	Fingerprint   string    `json:"fingerprint,omitzero"` // a hash of the arguments and files
	Summary       string    `json:"summary,omitzero"`     // helps a person settle it; kept only while unfinished
	CorrelationID string    `json:"correlationId"`
	SentAt        time.Time `json:"sentAt"`          // when the sender last reported Waiting or Sending
	ChangedAt     time.Time `json:"changedAt"`       // when the lease began, or the write ended
	Answer        []byte    `json:"answer,omitzero"` // the body of Casa's response
	ByPerson      bool      `json:"told,omitzero"`   // the outcome comes from a person, and not from Casa
	Contents      Contents  `json:"contents,omitzero"`

	// These are set only if the write is a change that Ensure makes to an existing record.
	// First is the write that created the record, and Before is what the record held before this change.
	First  *Write   `json:"first,omitzero"`
	Before Contents `json:"before,omitzero"`

	version string // the store's version of the entry, for compare-and-swap
}

// Contents describes the values and files that a key has sent to its record, including those of its latest write.
type Contents struct {
	Home   string            `json:"home,omitzero"`
	Fields map[string]string `json:"fields,omitempty"` // a hash of each value, by the field's name
	Files  []string          `json:"files,omitempty"`  // the SHA-256 of each

	// FormerKey and FormerHome are set after the key or the home has been renamed.
	// They are the old names, with which the hashes were computed.
	FormerKey  string  `json:"formerKey,omitzero"`
	FormerHome *string `json:"formerHome,omitzero"`
	// RenamedFrom is the name that the key had before its latest rename.
	RenamedFrom string `json:"renamedFrom,omitzero"`

	// Partial says that a field or home that is missing here is unknown, and not empty.
	Partial bool `json:"partial,omitzero"`
	// Unsure are the fields that must be sent whatever their hashes say, such as those
	// of an update that got no answer. That update may still land until LateUntil.
	Unsure    []string  `json:"unsure,omitempty"`
	LateUntil time.Time `json:"lateUntil,omitzero"`
}

// UnderWay reports whether a call holds the key.
func (w Write) UnderWay() bool { return w.State == Waiting || w.State == Sending }

// Unfinished reports whether the write is under way or in doubt.
func (w Write) Unfinished() bool { return w.UnderWay() || w.State == InDoubt }

// Repeatable reports whether w is an update by Ensure that is in doubt. Sending it again makes no second record.
func (w Write) Repeatable() bool {
	tool := spec.Lookup(w.Tool)
	return w.State == InDoubt && w.First != nil && tool != nil && tool.Updates()
}

// FirstWrite returns the key's first write. That is w itself, unless w is a later change by Ensure.
func (w Write) FirstWrite() Write {
	if w.First == nil {
		return w
	}
	first := *w.First
	first.Key = w.Key
	return first
}

// SendID identifies one attempt to send the write, so that a verdict on it cannot settle a later attempt.
func (w Write) SendID() string { return w.Sender + "." + strconv.FormatInt(w.SentAt.UnixNano(), 36) }

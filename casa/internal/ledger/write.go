package ledger

import (
	"strconv"
	"time"

	"github.com/casa-sdk/casa-go/internal/spec"
)

// LandsWithin is how soon Casa is assumed to carry out a write that got no answer, if it ever does.
const LandsWithin = 10 * time.Minute

// UserKeys is the group of the keys that callers choose, and the start of their IDs.
const UserKeys = "key/"

// Key names a write, and says how it is kept.
type Key struct {
	ID    string `json:"-"`              // the entry's key in the store
	Name  string `json:"name"`           // what its user calls it
	Group string `json:"group,omitzero"` // for [Ledger.Writes]; ID must start with it

	// Keep and KeepInDoubt are how long the entry lasts from its latest change. Zero is for ever.
	Keep        time.Duration `json:"keep,omitzero"`
	KeepInDoubt time.Duration `json:"keepInDoubt,omitzero"`
	// KeepRefusal gives a repeat the first write's refusal. Without it the repeat is sent.
	KeepRefusal bool `json:"-"`
}

// UserKey returns the key that a caller has chosen, which is kept for ever.
func UserKey(name string) Key { return Key{ID: UserKeys + name, Name: name, Group: UserKeys} }

// Write is what is stored of a key's latest write.
type Write struct {
	Version int `json:"version"`
	Key
	State         State     `json:"state"`
	Sender        string    `json:"owner"` // tells the call that sent it from any other
	Tool          string    `json:"tool"`
	Fingerprint   string    `json:"fingerprint,omitzero"` // of the arguments and files
	Summary       string    `json:"summary,omitzero"`     // for a person, and only while it is unfinished
	CorrelationID string    `json:"correlationId"`
	SentAt        time.Time `json:"sentAt"`
	ChangedAt     time.Time `json:"changedAt"`
	Answer        []byte    `json:"answer,omitzero"` // the body of Casa's 200
	ByPerson      bool      `json:"told,omitzero"`   // the outcome is a person's word, and not Casa's
	Contents      Contents  `json:"contents,omitzero"`

	// A change by Ensure keeps the write that made its record, and what the record held until this change.
	First  *Write   `json:"first,omitzero"`
	Before Contents `json:"before,omitzero"`

	version string // of the entry
}

// Contents is what a record holds once a write is done, as far as its key has sent it.
type Contents struct {
	Home   string            `json:"home,omitzero"`
	Fields map[string]string `json:"fields,omitempty"` // a hash of each value, by the field's name
	Files  []string          `json:"files,omitempty"`  // the SHA-256 of each

	// FormerKey and FormerHome are the names that went into the hashes, if they have been changed since.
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

// FirstWrite returns the key's first write.
func (w Write) FirstWrite() Write {
	if w.First == nil {
		return w
	}
	first := *w.First
	first.Key = w.Key
	return first
}

// SendID tells one attempt to send the write from every other.
func (w Write) SendID() string { return w.Sender + "." + strconv.FormatInt(w.SentAt.UnixNano(), 36) }

package ledger

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/casa-sdk/casa-go/casa/casastore"
)

// formatVersion is the format of a stored [Write]. Every later release must read it.
const formatVersion = 1

// unfinished is the group of the writes that are Sending or InDoubt.
const unfinished = "unfinished"

// State is how far a write has come.
type State string

// The states. A write that is known not to have happened has none.
const (
	NotSent State = ""
	Sending State = "sending"
	InDoubt State = "in doubt"
	Done    State = "done"
	Refused State = "refused"
)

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

// Write is what is stored of one write.
type Write struct {
	Version int `json:"version"`
	Key
	State         State     `json:"state"`
	Owner         string    `json:"owner"` // tells the call that sent it from any other
	Tool          string    `json:"tool"`
	Fingerprint   string    `json:"fingerprint,omitzero"` // of the arguments and files
	CorrelationID string    `json:"correlationId"`
	SentAt        time.Time `json:"sentAt"`
	ChangedAt     time.Time `json:"changedAt"`
	Answer        []byte    `json:"answer,omitzero"` // the body of Casa's 200
	Told          bool      `json:"told,omitzero"`   // the outcome is the caller's word, and not Casa's
	Contents      Contents  `json:"contents,omitzero"`

	entryVersion string
}

// Contents is what a record holds once a write is done, as far as its key has sent it.
type Contents struct {
	Home   string            `json:"home,omitzero"`
	Fields map[string]string `json:"fields,omitempty"` // a hash of each value, by the field's name
	Files  []string          `json:"files,omitempty"`  // the SHA-256 of each
}

// Unfinished reports whether the write is Sending or InDoubt.
func (w Write) Unfinished() bool { return w.State == Sending || w.State == InDoubt }

// decode returns a Write that is NotSent for an entry without a value.
func decode(e casastore.Entry) (Write, error) {
	w := Write{Key: Key{ID: e.Key}, entryVersion: e.Version}
	if e.Value == nil {
		return w, nil
	}
	switch err := json.Unmarshal(e.Value, &w); {
	case w.Version > formatVersion:
		return Write{}, fmt.Errorf("%w: its entry %q has version %d, and this release reads version %d", ErrStore, e.Key, w.Version, formatVersion)
	case err != nil || w.Version != formatVersion || !slices.Contains([]State{Sending, InDoubt, Done, Refused}, w.State):
		return Write{}, fmt.Errorf("%w: its entry %q is damaged", ErrStore, e.Key)
	}
	if w.State == Sending && time.Since(w.ChangedAt) > lease {
		w.State = InDoubt
	}
	return w, nil
}

// Peek returns the write with that ID as it is now, which is NotSent if there is none.
func (l *Ledger) Peek(ctx context.Context, id string) (Write, error) {
	e, err := l.Get(ctx, id)
	if err != nil {
		return Write{}, err
	}
	return decode(e)
}

// Save stores w, or removes it if it is NotSent, unless someone has changed its
// entry since w was read. It reports whether it did.
func (l *Ledger) Save(ctx context.Context, w *Write) (bool, error) {
	e := casastore.Entry{Key: w.ID, Version: w.entryVersion, Group: w.Group}
	if w.State == NotSent {
		ok, err := l.Delete(ctx, e)
		if ok {
			w.entryVersion = ""
		}
		return ok, err
	}
	w.Version, w.ChangedAt = formatVersion, time.Now().UTC()
	keep := w.Keep
	if w.Unfinished() {
		e.Group, keep = unfinished, w.KeepInDoubt
	}
	if keep > 0 {
		e.Expires = w.ChangedAt.Add(keep)
	}
	var err error
	if e.Value, err = json.Marshal(w); err != nil {
		return false, err
	}
	ok, err := l.Put(ctx, &e)
	w.entryVersion = e.Version
	return ok, err
}

// Writes returns the writes whose [Key] has that group. One that ends meanwhile may be there twice.
func (l *Ledger) Writes(ctx context.Context, group string) ([]Write, error) {
	// In this order, so that a write that ends between the two is not missed.
	open, err := l.listWrites(ctx, unfinished, group)
	if err != nil {
		return nil, err
	}
	ended, err := l.listWrites(ctx, group, group)
	return append(open, ended...), err
}

func (l *Ledger) listWrites(ctx context.Context, group, prefix string) (writes []Write, err error) {
	entries, err := l.list(ctx, group)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		if !strings.HasPrefix(e.Key, prefix) {
			continue
		}
		w, err := decode(e)
		if err != nil {
			return nil, err
		}
		writes = append(writes, w)
	}
	return writes, nil
}

package casatest

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"time"
)

// Call is a request that the server received in full, whatever its answer was.
type Call struct {
	Tool           string          // a tool, or catalog, read_mind_index or suggest_memory; empty if it named none
	Args           json.RawMessage // as sent; for a suggestion, the body
	Filenames      []string
	CorrelationID  string
	OwnerConfirmed bool
	Status         int  // the answer's HTTP status; zero while it is pending, or if the connection was dropped
	Refused        bool // the answer was a 200 with ok:false
	Time           time.Time
}

func (c Call) clone() Call {
	c.Args, c.Filenames = bytes.Clone(c.Args), slices.Clone(c.Filenames)
	return c
}

// Record is something stored in a home.
type Record struct {
	ID            string
	Kind          string
	Home          string         // the home's name; empty for a page of the Mind
	Fields        map[string]any // by argument name: each a string, a float64 or a bool
	CorrelationID string         // of the call that made it
}

// File is a stored attachment.
type File struct {
	ID, Home       string
	Name, MIMEType string
	Data           []byte
	Folder         string // its path, if it is in one
	RecordID       string // the record or home that it is kept with, if any
}

// Entry is the entry that a write leaves in Activity, the home's timeline in the Casa app.
type Entry struct {
	ID, Home       string
	Tool           string
	CorrelationID  string
	OwnerConfirmed bool
}

// Calls returns every request so far, oldest first.
func (s *Server) Calls() []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	calls := make([]Call, len(s.calls))
	for i, c := range s.calls {
		calls[i] = c.clone()
	}
	return calls
}

// Records returns copies of the records of one kind, oldest first. The kinds
// are item, contact, note, expense, service, mortgage, warranty, insurance,
// task, event, floor, room, maintenance, controller, zone, run, folder, file,
// timeline and memory. Any other panics.
func (s *Server) Records(kind string) []Record {
	if !isKind(kind) {
		panic("casatest: there is no kind of record " + kind)
	}
	return collect(s, kind, func(r *record) Record {
		c := r.Record
		c.Fields = maps.Clone(c.Fields)
		return c
	})
}

// Files returns copies of the stored files, oldest first.
func (s *Server) Files() []File {
	return collect(s, "file", func(r *record) File {
		return File{
			ID: r.ID, Home: r.Home, Name: r.text("name"), MIMEType: r.text("mime_type"), Data: bytes.Clone(r.data),
			Folder: s.path(r.text("folder_id")), RecordID: r.text("record_id"),
		}
	})
}

// Activity returns an entry for each write that a tool carried out, oldest first.
func (s *Server) Activity() []Entry {
	entries := collect(s, "timeline", func(r *record) Entry {
		return Entry{
			ID: r.ID, Home: r.Home, Tool: r.text("tool"), CorrelationID: r.CorrelationID,
			OwnerConfirmed: r.Fields["owner_confirmed"] == true,
		}
	})
	// The entries that WithHousehold adds have no tool.
	return slices.DeleteFunc(entries, func(e Entry) bool { return e.Tool == "" })
}

// Watering returns the names of the zones whose water is on.
func (s *Server) Watering() []string {
	return slices.DeleteFunc(collect(s, "zone", func(r *record) string {
		if !r.run.running() {
			return ""
		}
		return r.text("name")
	}), func(name string) bool { return name == "" })
}

func collect[T any](s *Server, kind string, view func(*record) T) (all []T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.byKind[kind] {
		all = append(all, view(r))
	}
	return all
}

package casatest

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/casa-sdk/casa-go/internal/spec"
)

type home struct{ id, name string }

type record struct {
	Record
	home  *home
	data  []byte    // the content of a file
	links []*record // the pages that a Mind page links to
	run   *record   // for a zone, the latest run that a call started
	until time.Time // when a run ends
}

// store is the account's data. The server's lock guards it.
type store struct {
	homes  []*home
	byID   map[string]*record
	byKind map[string][]*record
}

func newStore(homeNames []string) store {
	s := store{byID: map[string]*record{}, byKind: map[string][]*record{}}
	for _, name := range homeNames {
		h := &home{uuid.NewString(), name}
		s.homes = append(s.homes, h)
		ids := map[string]string{}
		for _, path := range spec.Lookup("upload_to_files").Param("folder").Enum {
			fields := spec.Args{"name": path}
			if parent, child, nested := strings.Cut(path, " / "); nested {
				fields = spec.Args{"name": child, "parent_id": ids[parent]}
			}
			ids[path] = s.add("folder", h, fields).ID
		}
	}
	return s
}

func isKind(kind string) bool {
	return kind == "controller" || slices.ContainsFunc(spec.Tools, func(t *spec.Tool) bool { return t.Record == kind })
}

func (s *store) add(kind string, h *home, fields spec.Args) *record {
	r := &record{Record: Record{ID: uuid.NewString(), Kind: kind, Fields: fields}, home: h}
	if h != nil {
		r.Home = h.name
	}
	s.byID[r.ID], s.byKind[kind] = r, append(s.byKind[kind], r)
	return r
}

func (s *store) remove(gone *record) {
	isGone := func(r *record) bool { return r == gone }
	delete(s.byID, gone.ID)
	s.byKind[gone.Kind] = slices.DeleteFunc(s.byKind[gone.Kind], isGone)
	for _, page := range gone.links {
		page.links = slices.DeleteFunc(page.links, isGone)
	}
}

func (s *store) find(kind, id string) *record {
	if r := s.byID[id]; r != nil && r.Kind == kind {
		return r
	}
	return nil
}

// of returns a home's records of one kind, oldest first, in a new slice.
func (s *store) of(kind string, h *home) []*record {
	return where(s.byKind[kind], func(r *record) bool { return r.home == h })
}

func where(records []*record, keep func(*record) bool) (kept []*record) {
	for _, r := range records {
		if keep(r) {
			kept = append(kept, r)
		}
	}
	return kept
}

// homeNamed finds a home. Its errors name no other home, because the guide promises no way to learn their names.
func (s *store) homeNamed(name string) (*home, error) {
	meansOnlyHome := name == "" && len(s.homes) == 1
	for _, h := range s.homes {
		if h.name == name || meansOnlyHome {
			return h, nil
		}
	}
	if name == "" {
		return nil, errors.New("say which home")
	}
	return nil, fmt.Errorf("there is no home %q", name)
}

// path returns a folder's full path, or "" for no folder.
func (s *store) path(folderID string) string {
	folder := s.byID[folderID]
	if folder == nil {
		return ""
	}
	if parent := s.path(folder.text("parent_id")); parent != "" {
		return parent + " / " + folder.text("name")
	}
	return folder.text("name")
}

// text returns a field as it is shown, or "" if it is unset.
func (r *record) text(field string) string {
	switch v := r.Fields[field].(type) {
	case string:
		return v
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case bool:
		return strconv.FormatBool(v)
	}
	return ""
}

func (r *record) number(field string) float64 {
	n, _ := r.Fields[field].(float64)
	return n
}

// when returns a date or time field, or the zero time.
func (r *record) when(field string) time.Time {
	t, _ := spec.ParseWhen(r.text(field))
	return t
}

func (r *record) name() string {
	nameFields := []string{"name", "title", "description", "lender", "insurer", "provider", "category", "type"}
	for _, field := range nameFields {
		if text := r.text(field); text != "" {
			return text
		}
	}
	return r.Kind
}

func today() time.Time { return localDay(time.Now()) }

// localDay returns an instant's day in the process's time zone, at midnight UTC like a parsed date.
func localDay(t time.Time) time.Time {
	y, m, d := t.Local().Date()
	return time.Date(y, m, d, 0, 0, 0, 0, time.UTC)
}

func todayText() string { return today().Format(time.DateOnly) }

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/casa-sdk/casa-go/casa"
)

// step is one record, or an appliance's receipt.
type step struct {
	kind, key string
	parent    string // the key of the step whose record it belongs to, if any
	args      fields
	files     []casa.Attachment

	// These are set if the entry's name was corrected. The former key has the present names of its parents.
	formerName, formerKey string
}

// under returns a copy of the step that has its parent's id.
func (s step) under(parentID string) step {
	s.args = maps.Clone(s.args)
	if field := kinds[s.kind].parentField; field != "" {
		s.args[field] = parentID
	}
	return s
}

var keyEscaper = strings.NewReplacer("%", "%25", "/", "%2F")

// keyOf is part of the stored format: if it changed, every house would be imported again.
func keyOf(kind string, names ...string) string {
	parts := []string{kind}
	for _, name := range names {
		name = strings.Join(strings.Fields(name), " ")
		parts = append(parts, keyEscaper.Replace(strings.ToLower(name)))
	}
	return norm.NFC.String(strings.Join(parts, "/"))
}

// house collects the steps and the problems of house.json.
type house struct {
	folder   fs.FS
	steps    []step
	lines    map[string]int // the line of each key's entry
	problems []error
}

// entry is an object in house.json.
type entry struct {
	line    int
	members []node          // the arguments of its record
	own     map[string]node // the members that the import itself reads, if they are not empty
}

// load returns the steps of a folder's house, parents first, or all that is wrong with it.
func load(folder fs.FS) ([]step, error) {
	top, err := readJSON(folder)
	if err != nil {
		return nil, err
	}
	h := &house{folder: folder, lines: map[string]int{}}
	root := h.entry(top, "floors", "appliances")
	for _, member := range root.members {
		h.report(member.line, "%q is neither floors nor appliances", member.name)
	}
	for _, floor := range h.children(root.own["floors"], '[') {
		h.addFloor(h.entry(floor, "former_name", "rooms"))
	}
	for _, appliance := range h.children(root.own["appliances"], '[') {
		h.addAppliance(h.entry(appliance, "former_name", "warranty", "receipt"))
	}
	h.checkFormerNames()
	if len(h.steps) == 0 && len(h.problems) == 0 {
		h.report(root.line, "there are no floors and no appliances")
	}
	return h.steps, errors.Join(h.problems...)
}

func (h *house) addFloor(e entry) {
	floor, name := h.addRecord(e, "floor", "")
	for _, room := range h.children(e.own["rooms"], '[') {
		h.addRecord(h.entry(room, "former_name"), "room", floor.key, name)
	}
}

func (h *house) addAppliance(e entry) {
	item, name := h.addRecord(e, "appliance", "")
	if member, given := e.own["warranty"]; given {
		warranty, _ := h.addRecord(h.entry(member), "warranty", item.key, name)
		start, _ := warranty.args["start_date"].(string)
		end, _ := warranty.args["end_date"].(string)
		if end != "" && end < start {
			h.report(member.line, "the warranty ends before it starts")
		}
	}
	if member, given := e.own["receipt"]; given {
		written, _ := member.text() // Anything but a text gives the empty path, which openReceipt refuses.
		file, err := openReceipt(h.folder, written)
		if err != nil {
			h.report(member.line, "%v", err)
		}
		h.steps = append(h.steps, step{
			kind: "receipt", key: keyOf("receipt", name), parent: item.key,
			args: item.args, files: []casa.Attachment{file},
		})
	}
}

// addRecord plans one record, whose key has the names of its parents and then its own.
func (h *house) addRecord(e entry, kind, parent string, parentNames ...string) (s step, name string) {
	s = step{kind: kind, parent: parent, args: h.readArgs(e, kind)}
	name, _ = s.args["name"].(string)
	s.key = keyOf(kind, parentNames...) // A warranty has no name of its own.
	if name != "" {
		name = norm.NFC.String(name)
		s.args["name"] = name
		s.key = keyOf(kind, slices.Concat(parentNames, []string{name})...)
	}
	if member, given := e.own["former_name"]; given {
		var err error
		s.formerName, err = member.text()
		formerKey := keyOf(kind, slices.Concat(parentNames, []string{s.formerName})...)
		if err != nil {
			h.report(member.line, "former_name %v", err)
		} else if formerKey != s.key { // The keys are equal if only capitals or spaces were corrected.
			s.formerKey = formerKey
		}
	}

	if strings.ContainsFunc(name, unicode.IsControl) {
		h.report(e.line, "the name %q has a control character", name)
	}
	if otherLine, isTaken := h.lines[s.key]; isTaken && name != "" {
		h.report(e.line, "the %s %q is also on line %d; give each its own name", kind, name, otherLine)
	}
	h.steps = append(h.steps, s)
	h.lines[s.key] = e.line
	return s, name
}

// readArgs returns the arguments of an entry. If they are wrong, it reports why and returns only the name.
func (h *house) readArgs(e entry, kind string) fields {
	members := e.members
	if link := kinds[kind].parentField; link != "" {
		if slices.ContainsFunc(members, func(member node) bool { return member.name == link }) {
			h.report(e.line, "leave %q out: the import fills in ids", link)
		}
		// The real id is known only once the parent's record exists.
		members = append(slices.Clip(members), node{name: link, raw: []byte(`"the id of its parent"`)})
	}
	args, err := kinds[kind].parse(members)
	if err != nil {
		h.report(e.line, "this %s: %v", kind, err)
		return fields{"name": e.name()}
	}
	if args["home"] != nil {
		h.report(e.line, `leave "home" out, and set CASA_HOME`)
	}
	return args
}

// name returns the entry's name as it is written, or "".
func (e entry) name() string {
	for _, member := range e.members {
		if member.name == "name" {
			name, _ := member.text()
			return name
		}
	}
	return ""
}

// checkFormerNames keeps two entries from claiming one record.
func (h *house) checkFormerNames() {
	for _, s := range h.steps {
		if s.formerKey == "" {
			continue
		}
		line := h.lines[s.key]
		if otherLine, isTaken := h.lines[s.formerKey]; isTaken {
			h.report(line, "the former_name %q is also a name on line %d; import the correction first, "+
				"and remove former_name before you use that name again", s.formerName, otherLine)
		}
		h.lines[s.formerKey] = line
	}
}

// entry reads an object. It drops the empty members, and sets those with the ownNames apart from the rest.
func (h *house) entry(object node, ownNames ...string) entry {
	e := entry{line: object.line, own: map[string]node{}}
	seen := map[string]bool{}
	for _, member := range h.children(object, '{') {
		switch {
		case seen[member.name]:
			h.report(member.line, "%q is given twice", member.name)
		case member.isEmpty():
		case slices.Contains(ownNames, member.name):
			e.own[member.name] = member
		default:
			e.members = append(e.members, member)
		}
		seen[member.name] = true
	}
	return e
}

// children is [node.children] for a value that may be missing. It reports a value of the wrong type.
func (h *house) children(parent node, opening json.Delim) []node {
	children, err := parent.children(opening)
	if err != nil && parent.raw != nil {
		h.report(parent.line, "%v", err)
	}
	return children
}

func (h *house) report(line int, format string, args ...any) {
	h.problems = append(h.problems, fmt.Errorf("house.json:%d: %s", line, fmt.Sprintf(format, args...)))
}

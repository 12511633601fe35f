package spec

import "slices"

// UpdaterOf returns the tool that changes the records that create makes, or nil.
func UpdaterOf(create *Tool) *Tool {
	if !create.Creates() {
		return nil
	}
	for _, t := range Tools {
		if t.Updates() && t.Record == create.Record {
			return t
		}
	}
	return nil
}

// ListerOf returns the tool that lists that kind of record with its ids, or nil if there is none. It also returns the
// arguments with which the tool lists the most records, in a new map that the caller may change. Even with those
// arguments, the list can leave records out.
func ListerOf(record string) (tool *Tool, args Args) {
	for _, t := range Tools {
		if slices.Contains(t.ShowsIDs, record) {
			return t, t.widestArgs()
		}
	}
	return nil, nil
}

// NameField returns the parameter of create that holds the record's name or title, or "" if there is none.
// That value identifies the record in a list.
func NameField(create *Tool) string {
	for _, name := range []string{"name", "title"} {
		if create.Param(name) != nil {
			return name
		}
	}
	return ""
}

func (t *Tool) widestArgs() Args {
	args := Args{}
	for _, p := range t.Params {
		switch {
		case p.Widest != "":
			args[p.Name] = p.Widest
		case p.Name == "limit":
			args[p.Name] = p.Max
		}
	}
	return args
}

// RecordKind returns the kind of record whose id the parameter holds in a call
// with those arguments, or "" if it holds no id.
func (p *Param) RecordKind(args Args) string {
	if p.RefersToBy == "" {
		return p.RefersTo
	}
	kind, _ := args[p.RefersToBy].(string)
	return kind
}

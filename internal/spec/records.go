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

// ListerOf returns the entry of [Tools] whose answer shows the ids of that kind
// of record, with new arguments that make the answer widest. It returns nil if
// there is none. Even the widest answer can leave records out.
func ListerOf(record string) (tool *Tool, args Args) {
	for _, t := range Tools {
		if slices.Contains(t.ShowsIDs, record) {
			return t, t.widestArgs()
		}
	}
	return nil, nil
}

// NameField returns the argument of create by which its record can be told in a list, or "" if there is none.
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

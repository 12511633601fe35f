package rows

import (
	"slices"

	"github.com/casa-sdk/casa-go/internal/spec"
)

// listKind is what is known about a tool's list before it is read.
type listKind struct {
	ownWords []string // the nouns for the listed records, such as "task"; nil if the tool is unknown
	nests    bool     // it may show records under others, as rooms are under floors
	unnamed  bool     // its records have no name, so any field can identify one
}

// synonyms are other words that a list may use for its records. The calendar also shows tasks that are due.
var synonyms = map[string][]string{
	"event":       {"task"},
	"file":        {"document"},
	"insurance":   {"policy"},
	"maintenance": {"plan"},
	"timeline":    {"activity", "entry", "event"},
}

func kindListedBy(toolName string) listKind {
	tool := spec.Lookup(toolName)
	if tool == nil {
		return listKind{}
	}
	return listKind{
		ownWords: slices.Concat(tool.ShowsIDs, synonyms[tool.Record]),
		nests:    slices.Contains([]string{"floor", "folder", "zone"}, tool.Record),
		unnamed:  slices.Contains([]string{"expense", "insurance", "mortgage", "timeline", "warranty"}, tool.Record),
	}
}

// recordWords is the set of nouns for the kinds of record, such as "task" and "room". Before an id, such a word says
// which kind of record the id belongs to.
var recordWords = func() map[string]bool {
	words := map[string]bool{"home": true, "parent": true, "controller": true}
	for _, tool := range spec.Tools {
		for _, word := range kindListedBy(tool.Name).ownWords {
			words[word] = true
		}
	}
	return words
}()

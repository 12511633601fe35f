package agent

import (
	"context"
	"fmt"
	"strings"

	"github.com/casa-sdk/casa-go/casa/internal/rows"
	"github.com/casa-sdk/casa-go/casa/internal/words"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/toolcall"
)

const (
	maxNamedID     = 200 // bytes; a longer text is not an id, and would be slow to search for
	maxQuotedLines = 3
	maxQuotedBytes = 240
)

// nameRecords describes each argument that is a record's id, by argument name. The description quotes the line of
// Casa's list that shows the id, so that a person can see which record the call is about.
func (ts *Toolset) nameRecords(ctx context.Context, call *checkedCall) map[string]string {
	if !call.confirm {
		return nil // no person will read the card, so the names are not worth a call to Casa
	}
	ctx, cancel := context.WithTimeout(ctx, rulesFor(call.Tool).namingTime)
	defer cancel()

	names := map[string]string{}
	lists := map[*spec.Tool]string{}
	for i := range call.Params {
		param := &call.Params[i]
		id, _ := call.args[param.Name].(string)
		kind := param.RecordKind(call.args)
		if id == "" || kind == "" {
			continue
		}
		lister, args := spec.ListerOf(kind)
		_, alreadyRead := lists[lister]
		if !alreadyRead && lister != nil && ts.hasScope(lister.Scope) {
			lists[lister] = ts.list(ctx, lister, args, call.args["home"])
		}
		name := quoteLines(lists[lister], id)
		if name == "" {
			name = fmt.Sprintf("this record could not be named (id %s)", words.Quote(id))
		}
		names[param.Name] = name
	}
	return names
}

// list returns the text of a list tool's answer, or "" if the call fails or is refused.
func (ts *Toolset) list(ctx context.Context, lister *spec.Tool, args spec.Args, home any) string {
	if home != nil {
		args["home"] = home
	}
	res, err := ts.client.Call(ctx, lister.Name, args)
	if err != nil || !res.OK {
		return ""
	}
	return res.Text
}

// quoteLines quotes the lines of a list that show id, or returns "" if there are none. The first line alone could
// mislead, because one record's text can mention the id of another.
func quoteLines(list, id string) string {
	if len(id) > maxNamedID {
		return ""
	}
	var quoted []string
	for line, idPosition := range rows.Mentions(list, id) {
		if len(quoted) == maxQuotedLines {
			quoted = append(quoted, "another")
			break
		}
		quoted = append(quoted, words.Quote(excerptAround(line, idPosition)))
	}
	return strings.Join(quoted, " or ")
}

// excerptAround shortens a long line. It keeps the part near the id, because one line may hold many records.
func excerptAround(line string, idPosition int) string {
	start := min(idPosition-maxQuotedBytes*2/3, len(line)-maxQuotedBytes)
	if start > 0 {
		line = "…" + strings.ToValidUTF8(line[start:], "")
	}
	return toolcall.Shorten(line, maxQuotedBytes)
}

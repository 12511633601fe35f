package agent

import (
	"context"
	"strings"

	"github.com/casa-sdk/casa-go/casa/internal/words"
)

// Field is one line of the approval card, which shows a [Request] to the person who approves or denies it.
type Field struct {
	Name  string `json:"name"`  // the argument's name, or "files"
	Label string `json:"label"` // such as "Due date"
	Value string `json:"value"` // one line of plain text, such as $240.50; text from a model or Casa is quoted
}

// drawCard fills in the parts of req that a person reads. The request's Notice must have been set.
func (ts *Toolset) drawCard(ctx context.Context, req *Request, call *checkedCall) {
	req.Title = call.Title + rulesFor(call.Tool).titleSuffix
	records := ts.nameRecords(ctx, call)
	for i := range call.Params {
		param := &call.Params[i]
		value, named := records[param.Name]
		if !named {
			value = words.Value(param, call.args[param.Name])
		}
		if value == "" && param.DefaultsToToday {
			value = "the day of approval"
		}
		if value != "" {
			req.Fields = append(req.Fields, Field{Name: param.Name, Label: param.Label, Value: value})
		}
	}
	for _, file := range req.Files {
		req.Fields = append(req.Fields, Field{Name: filesArg, Label: "File", Value: words.File(file.Name, file.Size)})
	}

	lines := []string{req.Title}
	for _, field := range req.Fields {
		lines = append(lines, "  "+field.Label+": "+field.Value)
	}
	req.Summary = strings.TrimSpace(strings.Join(append(lines, req.Notice), "\n"))
}

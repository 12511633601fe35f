package casa

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/casa-sdk/casa-go/casa/internal/words"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/toolcall"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// namingArgs are the arguments by which a person knows a record, best first.
var namingArgs = []string{"name", "title", "description", "payee", "provider", "lender", "zone", "body", "suggestion"}

// maxShownBytes is how much of one text a summary shows.
const maxShownBytes = 120

// recordLabel identifies the record of a write by [Ensure], for a person.
// The write's own arguments may not, since an update has only an id and the changed fields.
type recordLabel struct {
	values spec.Args
	home   string
}

// summary describes a write in one line, for the plan of a dry run or the list of writes in doubt.
type summary struct {
	tool   *spec.Tool
	values spec.Args
	files  []Attachment
	record *recordLabel // nil unless it is a write by Ensure
	secret transport.Secret
}

func (cl *call) summary() summary {
	s := summary{tool: cl.request.Tool, files: cl.files, record: cl.record, secret: cl.client.transport.Key}
	_ = json.Unmarshal(cl.request.Args, &s.values) // a value that does not decode is left out
	return s
}

// inFull shows every argument.
func (s summary) inFull() string { return s.line(func(*spec.Param) bool { return true }) }

// toFindInCasa shows only the arguments that a person needs to find the write in Casa, because this line is stored.
func (s summary) toFindInCasa() string {
	return s.line(func(param *spec.Param) bool {
		namesRecord := param.Name == "home" || slices.Contains(namingArgs, param.Name)
		identifies := namesRecord || param.Required || param.Money || param.DefaultsToToday
		isFreeText := param.Kind == spec.Text && param.Enum == nil
		isShowableChange := s.tool.Updates() && !isFreeText
		return identifies || isShowableChange
	})
}

// line returns the summary: what the call does, to which record, and the arguments for which the function show
// returns true.
func (s summary) line(show func(*spec.Param) bool) string {
	heading, namedBy := s.heading()
	parts := []string{heading}
	if s.record != nil && s.record.home != "" && s.values["home"] == nil {
		parts = append(parts, "Home: "+s.valueInWords(&spec.Param{}, s.record.home))
	}
	for _, param := range s.params() {
		value := s.valueInWords(&param, s.values[param.Name])
		isInHeading := param.Name == namedBy && !s.tool.Updates()
		isIDOfLabelledRecord := s.record != nil && (param.Name == s.tool.IDParam || param.Name == "target_id")
		switch {
		case value == "" || isInHeading || isIDOfLabelledRecord:
			// There is nothing to add.
		case show(&param):
			parts = append(parts, param.Label+": "+value)
		case s.tool.Updates():
			parts = append(parts, param.Label+" is changed")
		}
	}
	for _, file := range s.files {
		parts = append(parts, "File: "+words.File(baseName(file.Filename), file.size))
	}
	return s.secret.Text(strings.Join(parts, "; "))
}

// heading returns the tool's title with the record's name, and the argument that holds that name, if there is one.
func (s summary) heading() (heading, namedBy string) {
	values := s.values
	if s.record != nil {
		values = s.record.values
	}
	for _, name := range namingArgs {
		if value := values[name]; value != nil && value != "" {
			return title(s.tool.Name) + " " + s.valueInWords(&spec.Param{}, value), name
		}
	}
	return title(s.tool.Name), ""
}

// params returns the tool's parameters, and then one for each argument that is newer than this package.
func (s summary) params() []spec.Param {
	params := slices.Clone(s.tool.Params)
	for _, name := range slices.Sorted(maps.Keys(s.values)) {
		if s.tool.Param(name) == nil {
			params = append(params, spec.Param{Name: name, Label: words.Quote(name)})
		}
	}
	return params
}

func (s summary) valueInWords(param *spec.Param, value any) string {
	text, isText := value.(string)
	switch {
	case isPlaceholder(text):
		return "a new one, planned above"
	case isText:
		return words.Value(param, toolcall.Shorten(s.secret.Text(text), maxShownBytes))
	}
	return words.Value(param, value)
}

func title(toolName string) string {
	if toolName == spec.Suggest.Name {
		return spec.Suggest.Title
	}
	if tool := spec.Lookup(toolName); tool != nil {
		return tool.Title
	}
	return "Call " + words.Quote(toolName)
}

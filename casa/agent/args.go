package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/toolcall"
)

// MaxArgumentBytes is the size of the largest arguments that a call may have.
const MaxArgumentBytes = toolcall.MaxArgumentBytes

// checkedCall is a model's call whose tool, arguments and files have passed every check.
type checkedCall struct {
	offeredTool
	args  spec.Args
	copy  int      // 2 or more if the model wants a deliberate duplicate, and otherwise 0
	names []string // the name under which each file is offered to the model
	files []casa.Attachment
}

// check reads a call as a model wrote it. Its error matches [casa.ErrInvalid].
func (ts *Toolset) check(name string, raw json.RawMessage) (*checkedCall, error) {
	if !ts.offers(name) {
		return nil, invalid(toolcall.NotOffered(name))
	}
	fields, err := toolcall.DecodeArguments(raw)
	if err != nil {
		return nil, invalid(err)
	}
	// A request's arguments are stored and shown, and the API key must be neither.
	if decoded := string(encode(fields)); ts.internals.Redact(decoded) != decoded {
		return nil, invalid(errors.New("the arguments contain the API key, which must stay secret: leave it out"))
	}

	// Both kinds of argument are read before either error is returned, so that the model learns of every problem.
	call := &checkedCall{offeredTool: ts.allowed[name]}
	reading := spec.Reading{Zone: ts.zone, OwnNames: call.ownArgs()}
	ownErr := call.takeOwnArgs(fields, &reading, &ts.files)
	call.args, err = call.ReadWith(fields, reading)
	if err := errors.Join(ownErr, err); err != nil {
		return nil, invalid(err)
	}

	// The client would add its default home too, but only after the approver had been shown the call.
	needsHome := call.TakesHome() && call.args["home"] == nil
	if needsHome && ts.client.Home() != "" {
		call.args["home"] = ts.client.Home()
	}
	call.names, call.files, err = ts.files.open(call.names)
	return call, invalid(err)
}

// takeOwnArgs reads the arguments that the toolset adds to Casa's (files, clear
// and copy), and removes them from fields.
func (c *checkedCall) takeOwnArgs(fields map[string]any, reading *spec.Reading, offered *offeredFiles) error {
	// take removes an argument, and returns nil if it is missing or only a placeholder such as "none".
	take := func(name string) any {
		value, given := fields[name]
		if !given {
			return nil
		}
		delete(fields, name)
		value = unwrapSingleItem(value)
		// A real file can have a name that looks like a placeholder, such as "Unknown".
		namesAFile := func() bool { return name == filesArg && offered.has(value) }
		if spec.SaysNothing(value) && !namesAFile() {
			reading.OwnPlaceholder = true
			return nil
		}
		return value
	}

	var filesErr, clearErr, copyErr error
	if value := take(filesArg); value != nil {
		c.names, filesErr = c.readFileNames(value)
		reading.Files = len(c.names)
	}
	if c.Updates() {
		if value := take(clearArg); value != nil {
			reading.Clear, clearErr = nameList(clearArg, "field", value)
		}
	}
	if c.Adds() {
		if value := take(copyArg); value != nil {
			c.copy, copyErr = c.readCopyNumber(value)
		}
	}
	return errors.Join(filesErr, clearErr, copyErr)
}

// unwrapSingleItem returns the item of a list that has only one, such as ["none"], and any other value unchanged.
func unwrapSingleItem(value any) any {
	if list, ok := value.([]any); ok && len(list) == 1 {
		return list[0]
	}
	return value
}

// readFileNames reads the files argument.
func (c *checkedCall) readFileNames(value any) ([]string, error) {
	switch {
	case c.takesFiles:
		return nameList(filesArg, "file", value)
	case c.TakesFiles:
		// Casa's tool takes files, but the toolset was given none.
		return nil, fmt.Errorf("%s cannot attach files here, as none are on offer", c.Name)
	}
	return nil, fmt.Errorf("%s stores no files: leave files out, and use attach_file to put them on a record "+
		"or upload_to_files to put them in a folder", c.Name)
}

// readCopyNumber reads the copy argument. It returns 0 for the first copy, and
// for a call that needs approval, since a person then decides about a duplicate.
func (c *checkedCall) readCopyNumber(value any) (int, error) {
	number, err := strconv.Atoi(strings.TrimSuffix(fmt.Sprint(value), ".0"))
	if err != nil {
		return 0, errors.New("copy must be a whole number, such as 2")
	}
	if number <= 1 || c.confirm {
		return 0, nil
	}
	return number, nil
}

// nameList reads the argument arg as a list of names. The kind, such as "file", is for the error message.
func nameList(arg, kind string, value any) ([]string, error) {
	var names []string
	for _, item := range asList(value) {
		if spec.IsEmpty(item) {
			continue
		}
		name, ok := item.(string)
		if !ok {
			return nil, fmt.Errorf("%s must be a list of %s names", arg, kind)
		}
		names = append(names, name)
	}
	return names, nil
}

// asList accepts the three ways in which models write a list: as a list, as a
// string that holds a JSON list, and as one item alone.
func asList(value any) []any {
	if list, ok := value.([]any); ok {
		return list
	}
	if text, ok := value.(string); ok && spec.Decodable([]byte(text)) {
		var list []any
		if err := json.Unmarshal([]byte(text), &list); err == nil {
			return list
		}
	}
	return []any{value}
}

package casatest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"

	"github.com/casa-sdk/casa-go/gen"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// toolCall is the state of a tool call while it is checked and run. An error from checkShape becomes an HTTP 400.
// An error from any other step becomes a refusal.
type toolCall struct {
	*Server
	*request
	args    spec.Args
	home    *home
	subject *record // the record that the call reads or edits, where an id names it
	created *record
}

// special has the handlers of the tools that do more than create, update or list one kind of record.
var special = map[string]func(*toolCall) (string, error){
	"list_expenses":         (*toolCall).listExpenses,
	"list_irrigation_zones": (*toolCall).listZones,
	"list_floors":           (*toolCall).listFloors,
	"find_files":            (*toolCall).findFiles,
	"read_document":         (*toolCall).readDocument,
	"read_memory":           (*toolCall).readMemory,
	"create_mortgage":       (*toolCall).createMortgage,
	"complete_maintenance":  (*toolCall).completeMaintenance,
	"run_irrigation_zone":   (*toolCall).runZone,
	"stop_irrigation_zone":  (*toolCall).stopZone,
	"attach_file":           (*toolCall).attachFile,
	"upload_to_files":       (*toolCall).uploadToFiles,
}

func (s *Server) runTool(req *request) reply {
	call, err := s.newToolCall(req)
	if err != nil {
		return rejection(http.StatusBadRequest, "%v", err)
	}
	answer := gen.ToolAnswer{Tool: req.Tool, CorrelationID: req.CorrelationID}
	if req.refusal != "" {
		answer.OK, answer.Result = new(false), req.refusal
		return reply{status: http.StatusOK, body: answer, refused: true}
	}

	// Permissions are per home, so the home is looked up first. A malformed call is still reported before a wrong home.
	homeErr := call.locate()
	if s.denied[permission{call.home, call.tool.Module, call.tool.Capability}] {
		err = fmt.Errorf("the account may not %s %s in %s", call.tool.Capability, call.tool.Module, call.home.name)
	} else {
		if err := call.checkShape(); err != nil {
			return rejection(http.StatusBadRequest, "%v", err)
		}
		call.clampLimit()
		err = cmp.Or(homeErr, call.tool.CheckListed(call.args), call.checkIDs())
	}
	if err == nil {
		answer.Result, err = call.run()
	}

	answer.OK = new(err == nil)
	if err != nil {
		answer.Result = fmt.Sprintf("Not done: %v.", err)
	} else if call.created != nil {
		answer.Created = &gen.Created{
			EntityType: call.created.Kind, ID: call.created.ID, HomeID: call.home.id, Name: call.created.name(),
		}
	}
	return reply{status: http.StatusOK, body: answer, refused: err != nil}
}

// newToolCall keeps the arguments that the tool has and that are not null.
func (s *Server) newToolCall(req *request) (*toolCall, error) {
	call := &toolCall{Server: s, request: req}
	if req.Args != nil && json.Unmarshal(req.Args, &call.args) != nil {
		return nil, errors.New("args must be an object")
	}
	if call.args == nil {
		call.args = spec.Args{}
	}
	maps.DeleteFunc(call.args, func(name string, value any) bool { return value == nil || req.tool.Param(name) == nil })
	return call, nil
}

func (call *toolCall) text(arg string) string {
	text, _ := call.args[arg].(string)
	return text
}

// locate finds the home: by name, or else from the record that the call is about.
func (call *toolCall) locate() (err error) {
	if call.tool.TakesHome() {
		call.home, err = call.homeNamed(call.text("home"))
		return err
	}
	for _, p := range call.tool.Params {
		if p.Required && p.RefersTo != "" {
			call.subject = call.find(p.RefersTo, call.text(p.Name))
			if call.subject == nil {
				return noRecord(p.RefersTo, call.text(p.Name))
			}
			call.home = call.subject.home
		}
	}
	return nil
}

func (call *toolCall) checkShape() error {
	if err := call.tool.Check(call.args, len(call.Attachments)); err != nil {
		return err
	}
	if problem := spec.TextProblem(call.CorrelationID, spec.MaxCorrelationID); problem != "" {
		return errors.New("correlationId " + problem)
	}
	if len(call.Attachments) > spec.MaxAttachments {
		return fmt.Errorf("a call takes at most %d attachments", spec.MaxAttachments)
	}
	for _, a := range call.Attachments {
		switch {
		case len(a.Data) == 0 || a.Filename == "" || a.MIMEType == "":
			return fmt.Errorf("attachment %q needs a filename, a mimeType, and data in base64", a.Filename)
		case len(a.Data) > spec.MaxAttachmentBytes:
			return fmt.Errorf("attachment %q is over %d MB", a.Filename, spec.MaxAttachmentBytes>>20)
		}
	}
	return nil
}

// clampLimit brings the argument "limit" within its range.
func (call *toolCall) clampLimit() {
	if limit, ok := call.args["limit"].(float64); ok {
		p := call.tool.Param("limit")
		call.args["limit"] = min(max(limit, p.Min), p.Max)
	}
}

// checkIDs refuses an id that names no record of the right kind in the call's home.
func (call *toolCall) checkIDs() error {
	for _, p := range call.tool.Params {
		if id := call.text(p.Name); p.RefersTo != "" && id != "" {
			if err := call.checkID(p.RefersTo, id); err != nil {
				return err
			}
		}
	}
	return nil
}

func (call *toolCall) checkID(kind, id string) error {
	if r := call.find(kind, id); r == nil || r.home != call.home {
		return noRecord(kind, id)
	}
	return nil
}

func noRecord(kind, id string) error {
	return fmt.Errorf("there is no %s with the id %q here", kind, id)
}

func (call *toolCall) run() (string, error) {
	if text, isSet := call.scripted[call.Tool]; isSet {
		return text, nil
	}
	handle := special[call.Tool]
	switch {
	case handle != nil:
	case call.tool.Record == "": // the tool is new, and the spec does not give its kind of record yet
		handle = func(call *toolCall) (string, error) { return "Ran " + call.Tool + ".", nil }
	case call.tool.Creates():
		handle = (*toolCall).create
	case call.tool.Writes:
		handle = (*toolCall).update
	default:
		handle = (*toolCall).list
	}
	text, err := handle(call)
	if err != nil {
		return "", err
	}
	// A tool that requires files has already stored them in its handler. A tool that takes no files
	// drops them silently, because the guide promises no warning.
	filesAreOptional := call.tool.TakesFiles && !call.tool.NeedsFiles
	if filesAreOptional && len(call.Attachments) > 0 {
		text += " Stored with it: " + call.storeFiles(spec.Args{"record_id": call.created.ID}) + "."
	}
	if call.tool.Writes {
		call.logActivity()
	}
	return text, nil
}

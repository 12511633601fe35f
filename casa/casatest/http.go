package casatest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/gen"
	"github.com/casa-sdk/casa-go/internal/localserver"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// maxBody is the size limit of a request's body. It has room, in base64, for one attachment more than a call may
// have, so that such a call gets an error about the number of attachments. The room for a second extra attachment
// covers the rest of the JSON.
const maxBody = (spec.MaxAttachments + 2) * spec.MaxAttachmentBytes / 3 * 4

var catalogTool = &spec.Tool{Name: "catalog"}

// request is the decoded body of a tool call or a memory suggestion, followed by what the server has learned about
// it.
type request struct {
	Tool           string           `json:"tool"`
	Args           json.RawMessage  `json:"args"`
	Attachments    []gen.Attachment `json:"attachments"`
	CorrelationID  string           `json:"correlationId"`
	OwnerConfirmed bool             `json:"ownerConfirmed"`

	tool      *spec.Tool // nil if there is none of that name
	badPath   bool
	key       string
	malformed error
	refusal   string // the text that an injected fault refuses it with
	crowded   bool   // another suggestion was in flight when it arrived
}

// reply is a status with its body.
type reply struct {
	status     int
	body       any
	retryAfter time.Duration
	refused    bool
}

func rejection(status int, format string, args ...any) reply {
	return reply{status: status, body: gen.ErrorBody{Error: fmt.Sprintf(format, args...)}}
}

// ServeHTTP serves Casa's endpoints, so that a test can put the server behind
// its own middleware or TLS.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	req := &request{}
	scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") {
		req.key = key
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil {
		localserver.WriteJSON(w, http.StatusBadRequest, 0, gen.ErrorBody{Error: err.Error()})
		return
	}
	switch r.Method + " " + r.URL.Path {
	case "GET " + spec.ToolsPath:
		req.tool = catalogTool
	case "GET " + spec.MindPath:
		req.tool = spec.Mind
	case "POST " + spec.ToolsPath:
		req.malformed = json.Unmarshal(body, req)
		req.tool = spec.Lookup(req.Tool)
	case "POST " + spec.SuggestPath:
		req.malformed = json.Unmarshal(body, req)
		req.tool, req.Args = spec.Suggest, body
	default:
		req.badPath = true
	}
	if req.tool != nil {
		req.Tool = req.tool.Name
	}

	call := s.beginCall(req)
	var sent reply // stays zero if a fault drops the connection, which it does with a panic
	defer func() { s.endCall(req, call, sent) }()
	fault := s.faults.Take(req.Tool, req.CorrelationID)
	req.refusal = fault.Refusal
	s.local.Serve(w, fault, func(w http.ResponseWriter) {
		answer := s.answer(req)
		if !fault.LoseReply {
			sent = answer
		}
		localserver.WriteJSON(w, answer.status, answer.retryAfter, answer.body)
	})
	sent.status = cmp.Or(sent.status, fault.Status)
}

func (s *Server) beginCall(req *request) *Call {
	call := &Call{
		Tool: req.Tool, Args: req.Args, CorrelationID: req.CorrelationID, OwnerConfirmed: req.OwnerConfirmed,
		Time: time.Now(),
	}
	for _, a := range req.Attachments {
		call.Filenames = append(call.Filenames, a.Filename)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.forget {
		s.calls = append(s.calls, call)
	}
	if req.tool == spec.Suggest {
		req.crowded = s.suggesting >= spec.SuggestionsAtOnce
		s.suggesting++
	}
	return call
}

func (s *Server) endCall(req *request, call *Call, sent reply) {
	s.mu.Lock()
	call.Status, call.Refused = sent.status, sent.refused
	if req.tool == spec.Suggest {
		s.suggesting--
	}
	s.mu.Unlock()
	if s.observe != nil {
		s.observe(call.clone())
	}
}

// answer checks the key, its scopes and its quota, and then hands over to the endpoint.
func (s *Server) answer(req *request) reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := s.keys[req.key]
	switch {
	case req.badPath:
		return rejection(http.StatusNotFound, "there is no such endpoint")
	case key == nil:
		return rejection(http.StatusUnauthorized, "the key is missing, wrong or turned off")
	case s.assistantOff:
		return rejection(http.StatusForbidden, "the assistant is off for this account")
	case req.malformed != nil:
		return rejection(http.StatusBadRequest, "the body is malformed: %v", req.malformed)
	case req.Tool == "":
		return rejection(http.StatusBadRequest, "tool is required")
	case req.tool == nil:
		return rejection(http.StatusNotFound, "there is no tool %q", req.Tool)
	}
	needed := []string{req.tool.Scope}
	if len(req.Attachments) > 0 {
		needed = append(needed, casa.ScopeFilesWrite)
	}
	for _, scope := range needed {
		if scope != "" && !slices.Contains(key.scopes, scope) {
			return reply{
				status: http.StatusForbidden, body: gen.ErrorBody{Error: "the key lacks a scope", RequiredScope: scope},
			}
		}
	}
	wait := s.overQuota(key, req)
	if wait > 0 {
		limited := rejection(http.StatusTooManyRequests, "over the rate limit")
		limited.retryAfter = wait
		return limited
	}

	switch {
	case spec.Lookup(req.Tool) != nil:
		return s.runTool(req)
	case req.refusal != "":
		return rejection(http.StatusBadRequest, "%s", req.refusal)
	case req.tool == spec.Mind:
		return s.mindIndex()
	case req.tool == spec.Suggest:
		return s.suggest(req)
	}
	return s.catalog(key)
}

func (s *Server) catalog(key *apiKey) reply {
	var tools []casa.CatalogTool
	for _, t := range spec.Tools {
		parameters, _ := json.Marshal(t.Schema())
		confirm := "never"
		if t.CasaAsks {
			confirm = "always"
		}
		tools = append(tools, casa.CatalogTool{
			Name: t.Name, Description: t.Description, Parameters: parameters,
			Scope: t.Scope, Confirm: confirm, Allowed: new(slices.Contains(key.scopes, t.Scope)),
		})
	}
	if s.editCatalog != nil {
		tools = s.editCatalog(tools)
	}
	return reply{status: http.StatusOK, body: gen.Catalog{Tools: tools}}
}

package casatest

import (
	"slices"
	"strings"
	"time"

	"github.com/casa-sdk/casa-go/internal/localserver"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// AddZone adds an irrigation zone and returns its id. Here and in [Server.Deny],
// an empty home is the account's only one, and a wrong one panics.
func (s *Server) AddZone(home, name string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	h := s.mustHome(home)
	return s.add("zone", h, spec.Args{"name": name, "number": float64(len(s.of("zone", h)) + 1), "enabled": true}).ID
}

// AddMindPage adds a page to the Mind, linked with the pages of those ids, and returns its id.
func (s *Server) AddMindPage(title, text string, links ...string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	page := s.add("memory", nil, spec.Args{"title": title, "text": text})
	for _, id := range links {
		other := s.find("memory", id)
		if other == nil {
			panic("casatest: there is no Mind page " + id)
		}
		page.links, other.links = append(page.links, other), append(other.links, page)
	}
	return page.ID
}

// SetDocumentAnswer has read_document give that answer for files of that name.
// An empty question stands for any.
func (s *Server) SetDocumentAnswer(filename, question, answer string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answers[[2]string{filename, strings.ToLower(question)}] = answer
}

type permission struct {
	home               *home
	module, capability string
}

// Deny takes a permission from the account in one home, so that calls which
// need it are refused: Deny("", "tools.mortgage", "view"). The tool reference
// has each tool's module and capability. It panics if no tool needs that pair.
func (s *Server) Deny(home, module, capability string) {
	if !slices.ContainsFunc(spec.Tools, func(t *spec.Tool) bool { return t.Module == module && t.Capability == capability }) {
		panic("casatest: no tool needs " + capability + " on " + module)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.denied[permission{s.mustHome(home), module, capability}] = true
}

// RevokeKey turns a key off, so that its calls get a 401.
func (s *Server) RevokeKey(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.keys, key)
}

// SetAssistant switches the account's assistant. While it is off, every call gets a 403.
func (s *Server) SetAssistant(on bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.assistantOff = !on
}

func (s *Server) mustHome(name string) *home {
	h, err := s.homeNamed(name)
	if err != nil {
		panic("casatest: " + err.Error())
	}
	return h
}

// Always is the [Fault].Times of a fault that lasts until [Server.ClearFaults].
const Always = -1

// Fault is something that goes wrong with a call.
type Fault struct {
	Tool          string // a name as in [Call]; empty for any
	CorrelationID string // empty for any
	Times         int    // how many calls it strikes; zero for one

	Delay       time.Duration // before the call is carried out, which it is even if the client has left
	Status      int           // answer with this, and do not carry out the call
	RetryAfter  time.Duration // goes with Status, in whole seconds
	LoseRequest bool          // drop the connection, and do not carry out the call
	LoseReply   bool          // carry out the call, then drop the connection or answer with Status
}

// Inject has f strike the next calls that match it. A call meets one fault,
// the oldest. It panics on a Tool that Casa does not have.
func (s *Server) Inject(f Fault) {
	if spec.Lookup(f.Tool) == nil && !slices.Contains([]string{"", catalogTool.Name, spec.Mind.Name, spec.Suggest.Name}, f.Tool) {
		panic("casatest: there is no tool " + f.Tool)
	}
	s.faults.Add(f.Tool, f.CorrelationID, f.Times, localserver.Fault{
		Delay: f.Delay, Status: f.Status, RetryAfter: f.RetryAfter, LoseRequest: f.LoseRequest, LoseReply: f.LoseReply,
	})
}

// ClearFaults removes the faults that have yet to strike.
func (s *Server) ClearFaults() { s.faults.Clear() }

package casatest

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/casa-sdk/casa-go/gen"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// mindIndex returns the index in a format of the sandbox's own, because the guide gives none.
func (s *Server) mindIndex() reply {
	if text, isSet := s.scripted[spec.Mind.Name]; isSet {
		return reply{status: http.StatusOK, body: map[string]string{"index": text}}
	}
	var index strings.Builder
	for _, page := range s.byKind["memory"] {
		fmt.Fprintf(&index, "- %s (node_id %s)\n", oneLine(page.name()), page.ID)
	}
	return reply{status: http.StatusOK, body: map[string]string{"index": index.String()}}
}

func (call *toolCall) readMemory() (string, error) {
	var pages []string
	for _, page := range append([]*record{call.subject}, call.subject.links...) {
		pages = append(pages, fmt.Sprintf("%s (node_id %s)\n%s", page.name(), page.ID, page.text("text")))
	}
	return strings.Join(pages, "\n\n"), nil
}

func (s *Server) suggest(req *request) reply {
	call, err := s.newToolCall(req)
	if err == nil {
		err = call.checkShape()
	}
	if err != nil {
		return rejection(http.StatusBadRequest, "%v", err)
	}
	text := call.text("suggestion")
	keep := s.keepMemory == nil || s.judge(text)
	if keep {
		call.make("memory", spec.Args{
			"title": fmt.Sprintf("%.60s", text), "text": text,
			"source": cmp.Or(call.text("source"), "an outside agent"),
		})
	}
	return reply{status: http.StatusOK, body: gen.SuggestionAnswer{Recorded: &keep}}
}

// judge runs the function from WithMemoryJudge without the lock, because it may call back into the server.
func (s *Server) judge(suggestion string) bool {
	s.mu.Unlock()
	defer s.mu.Lock()
	return s.keepMemory(suggestion)
}

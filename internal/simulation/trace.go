package simulation

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"
)

// trace is what happened in a schedule. It is formatted only when someone reads it.
type trace struct {
	mu     sync.Mutex
	events []event
}

type event struct {
	at     time.Duration
	call   *apiCall // nil if no call caused the event
	format string
	args   []any
}

// log adds an event to the trace.
func (w *world) log(call *apiCall, format string, args ...any) {
	w.trace.mu.Lock()
	defer w.trace.mu.Unlock()
	w.trace.events = append(w.trace.events, event{w.now(), call, format, args})
}

// String leaves out a line that repeats the previous line of the same call, as polling does.
func (t *trace) String() string {
	var text strings.Builder
	latest := map[*apiCall]string{}
	for _, event := range t.events {
		line := fmt.Sprintf(event.format, event.args...)
		if latest[event.call] == line {
			continue
		}
		latest[event.call] = line
		who := ""
		if event.call != nil {
			who = fmt.Sprintf("%s #%d", event.call.process.name, event.call.number)
		}
		fmt.Fprintf(&text, "%14.6f  %-7s %s\n", event.at.Seconds(), who, line)
	}
	return shortenIDs(text.String())
}

var randomID = regexp.MustCompile(`[0-9a-f]{64}|dry-run-id-\w+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// shortenIDs numbers hashes and UUIDs as they appear, so that a seed gives the same text each time.
func shortenIDs(text string) string {
	names := map[string]string{}
	return randomID.ReplaceAllStringFunc(text, func(id string) string {
		if names[id] == "" {
			names[id] = fmt.Sprintf("<%d>", len(names)+1)
		}
		return names[id]
	})
}

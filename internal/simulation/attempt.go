package simulation

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/casa-sdk/casa-go/internal/spec"
)

const (
	catalogTool = "catalog"
	suggestTool = "suggest_memory"
)

// httpAttempt is one HTTP request that a client tried to send, and what became of it.
type httpAttempt struct {
	// These come from the body, so they are empty if the request broke off before its last byte.
	Tool          string          `json:"tool"`
	Args          json.RawMessage `json:"args"`
	CorrelationID string          `json:"correlationId"`
	Confirmed     bool            `json:"ownerConfirmed"`
	Files         []struct {
		Name string `json:"filename"`
	} `json:"attachments"`
	target target

	call   *apiCall
	isRead bool
	fault  fault
	outage *outage // the cause of the fault, if that was not chance

	sentAt    time.Duration // when its last byte was sent
	arrivesAt time.Duration // when it reaches Casa, unless it is lost
	endedAt   time.Duration // when the client got the response or an error
	outcome   attemptOutcome
	timedOut  bool

	stored           bool // Casa carried it out
	refusedBySandbox bool
	recordID         string // of the record that it created
}

// target is the arguments that say what a write acts on.
type target struct {
	Home      string `json:"home,omitzero"`
	Zone      string `json:"zone,omitzero"`
	ExpenseID string `json:"expense_id,omitzero"`
}

// attemptOutcome is how an attempt ended, as its client saw it.
type attemptOutcome int

const (
	// abandoned is an attempt that ended on the client's side, and so says nothing about Casa.
	abandoned attemptOutcome = iota
	accepted
	// rejected is a refusal, or a 4xx other than 429.
	rejected
	throttled
	// failed is a 5xx, a lost connection, or the client's own timeout.
	failed
)

func newAttempt(call *apiCall, httpRequest *http.Request) *httpAttempt {
	attempt := &httpAttempt{call: call}
	switch {
	case httpRequest.Method == http.MethodGet && httpRequest.URL.Path == spec.ToolsPath:
		attempt.Tool, attempt.isRead = catalogTool, true
	case httpRequest.Method == http.MethodGet:
		attempt.Tool, attempt.isRead = spec.Mind.Name, true
	case httpRequest.URL.Path == spec.SuggestPath:
		attempt.Tool = suggestTool
	}
	return attempt
}

func (a *httpAttempt) String() string { return fmt.Sprintf("%s %s", a.Tool, a.Args) }

// decode fills in the fields that come from the body.
func (a *httpAttempt) decode(body []byte) {
	if body == nil {
		return
	}
	must(a, json.Unmarshal(body, a))
	if a.Tool == startTool || a.Tool == stopTool || a.Tool == updateTool {
		must(a, json.Unmarshal(a.Args, &a.target))
	}
	if tool := spec.Lookup(a.Tool); tool != nil {
		a.isRead = !tool.Writes
	}
}

// answered reports whether the client learned what Casa did with the request.
func (a *httpAttempt) answered() bool { return a.outcome == accepted || a.outcome == rejected }

// isProbe reports whether the circuit breaker sent the request. No other read is sent without a call.
func (a *httpAttempt) isProbe() bool { return a.isRead && a.call.number == 0 }

// recordSent notes that a request is complete, and will reach Casa after that delay.
func (w *world) recordSent(request *httpAttempt, delay time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	request.sentAt, request.arrivesAt = w.now(), w.now()+delay
	if !request.isRead {
		w.requests = append(w.requests, request)
	}
	w.log(request.call, "  sends %v with %d files", request, len(request.Files))
}

// recordOutcome adds an attempt to the history of its process.
func (p *process) recordOutcome(attempt *httpAttempt, response *http.Response, err error) {
	w := p.world
	w.mu.Lock()
	defer w.mu.Unlock()
	attempt.endedAt = w.now()
	attempt.outcome = attempt.classify(response, err)
	attempt.timedOut = errors.Is(err, context.DeadlineExceeded)
	p.attempts = append(p.attempts, attempt)
	if attempt.outcome == failed || attempt.outcome == throttled {
		p.lastFailureAt = w.now()
	}
}

func (a *httpAttempt) classify(response *http.Response, err error) attemptOutcome {
	switch {
	case errors.Is(err, errRefused) || errors.Is(err, errReset):
		return failed
	case err != nil && (a.sentAt == 0 || a.endedByCaller()):
		return abandoned
	case err != nil || response.StatusCode >= http.StatusInternalServerError:
		return failed
	case response.StatusCode == http.StatusTooManyRequests:
		return throttled
	case response.StatusCode != http.StatusOK || a.fault == casaRefuses || a.refusedBySandbox:
		return rejected
	}
	return accepted
}

// endedByCaller reports whether the attempt ended when its caller's context did.
func (a *httpAttempt) endedByCaller() bool {
	deadline := a.call.deadline
	return deadline > 0 && a.endedAt >= deadline && a.endedAt < deadline+returnGrace
}

// storedWrites returns the matching writes that Casa has carried out, in the order in which it did so.
func (w *world) storedWrites(match func(*httpAttempt) bool) (writes []*httpAttempt) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, request := range w.requests {
		if request.stored && match(request) {
			writes = append(writes, request)
		}
	}
	slices.SortFunc(writes, func(a, b *httpAttempt) int { return cmp.Compare(a.arrivesAt, b.arrivesAt) })
	return writes
}

// writesOf returns the writes that Casa has carried out for one call.
func (w *world) writesOf(call *apiCall) []*httpAttempt {
	return w.storedWrites(func(request *httpAttempt) bool { return request.call == call })
}

package casatest

import (
	"slices"
	"time"

	"github.com/casa-sdk/casa-go/internal/localserver"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// Always is the [Fault].Times of a fault that lasts until [Server.ClearFaults].
const Always = -1

// Fault is something that goes wrong with a call.
type Fault struct {
	Tool          string // a name as in [Call]; empty for any
	CorrelationID string // empty for any
	Times         int    // how many calls it affects; zero means one

	Delay       time.Duration // wait this long, then carry out the call even if the client has given up
	Status      int           // answer with this HTTP status, and do not carry out the call
	RetryAfter  time.Duration // the Retry-After header that is sent with Status, in whole seconds
	LoseRequest bool          // drop the connection, and do not carry out the call
	LoseReply   bool          // carry out the call, then drop the connection or answer with Status

	// Refusal makes a tool refuse the call with this text. If Status is also set, the text is the error's message.
	// The endpoints for the catalog and the Mind cannot refuse, so they send the text with a 400.
	Refusal string
}

// Inject applies f to the next calls that match it. If several faults match a call, only
// the oldest applies. It panics on a Tool that Casa does not have.
func (s *Server) Inject(f Fault) {
	otherNames := []string{"", catalogTool.Name, spec.Mind.Name, spec.Suggest.Name}
	if spec.Lookup(f.Tool) == nil && !slices.Contains(otherNames, f.Tool) {
		panic("casatest: there is no tool " + f.Tool)
	}
	s.faults.Add(f.Tool, f.CorrelationID, f.Times, localserver.Fault{
		Delay: f.Delay, Status: f.Status, RetryAfter: f.RetryAfter, LoseRequest: f.LoseRequest, LoseReply: f.LoseReply,
		Refusal: f.Refusal,
	})
}

// ClearFaults removes the faults that have not been used up.
func (s *Server) ClearFaults() { s.faults.Clear() }

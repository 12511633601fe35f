package casa

import "context"

// Wait waits for the work that goes on after a call has returned. Call it before
// the program exits or closes its database. That work is of three kinds:
//
//   - If the context of a keyed write, an approval or a start of the water ends while
//     the request is in flight, the call returns [ErrOutcomeUnknown] at once. The client
//     still waits for the response and stores it, so that a repeat gets the result.
//   - If the store does not take the outcome of a write within 5 seconds, the call returns
//     that outcome anyway. The client keeps trying to store it for 5 minutes.
//   - If a stop of the water was called while a start was in flight, the client sends the stop
//     again after that start. If Casa fails then, the client keeps trying for 5 minutes.
//
// The error reports any of that work that has failed since Wait last returned. For an
// outcome that could not be stored, it matches [ErrStore] and names the key and the outcome.
// If ctx ends first, the error matches ctx's error too, and the work goes on.
func (c *Client) Wait(ctx context.Context) error {
	return c.explain(c.ledger.Tasks.Wait(ctx), "waiting for the writes under way")
}

// Package send is the last step of a call. It makes the HTTP request, and
// decides from the response whether the call was done, refused, not sent or left in doubt.
package send

import (
	"context"
	"errors"
	"net/http"

	"github.com/casa-sdk/casa-go/casa/internal/answer"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

var errEarlySuccess = errors.New("the server claimed success before it had the whole request, " +
	"so it cannot have carried it out (a mock has to read the body of a call with files)")

// Through returns the handler that sends requests with client.
func Through(client *transport.Client) pipeline.Handler {
	return func(ctx context.Context, req *pipeline.Request) pipeline.Reply {
		reply := pipeline.Reply{Outcome: client.Do(ctx, &req.Request)}
		if reply.Response != nil && reply.Response.StatusCode != http.StatusOK {
			// Casa's only success status is 200. Any other 2xx status comes from something else, such as a proxy, so
			// it is an error too.
			reply.Err = req.StatusError(client.Key.Status(reply.Response, reply.Body))
			reply.Body = nil
		}
		if reply.Err == nil {
			reply.Answer = answer.Decode(reply.Body)
			reply.State, reply.Err = readOutcome(req, reply)
		}
		if reply.Err != nil && req.Tool.Writes && reply.Delivered {
			reply.State = ledger.InDoubt
		}
		return reply
	}
}

// readOutcome returns what a response with status 200 says about the call.
func readOutcome(req *pipeline.Request, reply pipeline.Reply) (ledger.State, error) {
	ok, recorded := reply.Answer.OK, reply.Answer.Recorded
	isSuggestion := req.Tool == spec.Suggest
	isToolCall := !isSuggestion && req.Method == http.MethodPost
	suggestionKept := isSuggestion && recorded != nil && *recorded
	switch {
	case ok != nil && !*ok && !suggestionKept:
		return ledger.Refused, nil
	case isSuggestion && recorded == nil:
		return ledger.NotSent, reply.Lacks(`a JSON "recorded"`)
	case isToolCall && ok == nil:
		return ledger.NotSent, reply.Lacks(`a JSON "ok"`)
	case req.Tool.Writes && !reply.Delivered:
		return ledger.NotSent, errEarlySuccess
	}
	// A memory suggestion with "recorded": false also counts as done: Casa considered it and chose not to keep it.
	return ledger.Done, nil
}

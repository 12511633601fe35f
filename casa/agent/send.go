package agent

import (
	"context"
	"errors"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/internal/answer"
	"github.com/casa-sdk/casa-go/casa/internal/bridge"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
	"github.com/casa-sdk/casa-go/internal/spec"
)

type bridgeCall = bridge.Call[casa.Attachment]

// toBridge returns the call for the client to send. If the call needs approval, it must have been approved at calledAt.
func (c *checkedCall) toBridge(calledAt pipeline.Moment) bridgeCall {
	return bridgeCall{
		Tool:           c.Tool,
		Args:           c.args,
		Files:          c.files,
		OwnerConfirmed: c.confirm,
		CalledAt:       calledAt,
		FirstCalledAt:  calledAt,
	}
}

// send makes a call that has no key.
func (ts *Toolset) send(ctx context.Context, call bridgeCall) Output {
	out, _ := ts.sendOrRepeat(ctx, call, 0)
	return out
}

// sendOrRepeat makes a call. If the call's key has a write already, it returns that write and its outcome instead.
// The copyNumber is the call's copy argument, or zero.
func (ts *Toolset) sendOrRepeat(ctx context.Context, call bridgeCall, copyNumber int) (Output, ledger.Write) {
	if call.Tool == spec.Mind {
		return ts.readMind(ctx), ledger.Write{}
	}
	result, earlier, err := ts.internals.Send(awaitResponseToStart(ctx, call.Tool), call)
	switch {
	case earlier != nil && earlier.State != ledger.Withdrawn:
		note := repeatNote(*earlier, *call.Key, call.OwnerConfirmed, copyNumber)
		return ts.earlierOutcome(*earlier, errors.Unwrap(err), note), *earlier
	case err != nil:
		return ts.failed(call.Tool, err), ledger.Write{}
	case call.Tool == spec.Suggest:
		result.Text = suggestionText(*answer.Decode(result.Raw).Recorded)
	}
	return ts.answered(call.Tool, result), ledger.Write{}
}

// readMind gives the Mind's index the shape of a tool's answer.
func (ts *Toolset) readMind(ctx context.Context) Output {
	index, err := ts.client.Mind(ctx)
	if err != nil {
		return ts.failed(spec.Mind, err)
	}
	return ts.answered(spec.Mind, &casa.Result{OK: true, Tool: spec.Mind.Name, Text: index.String()})
}

func suggestionText(recorded bool) string {
	if recorded {
		return "Casa has recorded it."
	}
	return "Casa read it and chose not to keep it. Do not suggest it again."
}

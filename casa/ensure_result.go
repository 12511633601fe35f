package casa

import (
	"cmp"
	"context"
	"errors"

	"github.com/casa-sdk/casa-go/casa/internal/answer"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// withRecord makes res name the key's record, which the answer to an update or an attachment does not.
func withRecord(res *Result, stored ledger.Write) *Result {
	first := stored.FirstWrite()
	if first.State != ledger.Done {
		return res
	}
	res.Created = nil
	if createdID(first) != "" {
		res.Created = answer.Decode(first.Answer).Created
	}
	return res
}

// endUnchanged returns the result of the key's latest write that is known to be done.
// The observers see it as a replayed call.
func (r *wantedRecord) endUnchanged(ctx context.Context, stored ledger.Write) *Result {
	if stored.State != ledger.Done {
		stored = stored.FirstWrite()
	}
	cl := r.client.newToolCall(ctx, cmp.Or(spec.Lookup(stored.Tool), r.create), r.opts)
	cl.reply = pipeline.Answered(ledger.Done, stored.Answer)
	cl.reply.Earlier = &stored
	result, _ := observe(ctx, cl, r.args, func(context.Context) (*Result, error) { return cl.result(), nil })
	return result
}

// endWithError returns an error that Ensure met outside its writes as a [*CallError].
// The observers see it as a failed call.
func (r *wantedRecord) endWithError(ctx context.Context, tool *spec.Tool, err error) error {
	cl := r.client.newToolCall(ctx, tool, r.opts)
	if other, ok := errors.AsType[*CallError](err); ok {
		// The error is about another call: the read of a list, or an earlier write that is in doubt.
		cl.reply.RetryAfter = other.RetryAfter
		err = other.Err
		if other.OutcomeUnknown {
			cl.request.Tool = cmp.Or(spec.Lookup(other.Tool), r.create)
			cl.request.CorrelationID = other.CorrelationID
			cl.reply.State = ledger.InDoubt
		}
	}
	_, err = observe(ctx, cl, r.args, func(context.Context) (*Result, error) { return nil, err })
	return err
}

// doubtError returns the error of a call that cannot go on because the earlier write may have happened.
func doubtError(earlier ledger.Write, cause error) *CallError {
	return &CallError{Tool: earlier.Tool, CorrelationID: earlier.CorrelationID, OutcomeUnknown: true, Err: cause}
}

package agent

import (
	"context"
	"errors"
	"fmt"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/internal/toolcall"
)

// askApprover stores the call as a request, and treats the approver's answer as a decision on it.
// If the host has decided on the same request meanwhile, that earlier decision stands.
func (ts *Toolset) askApprover(ctx context.Context, call *checkedCall) Output {
	if err := call.holdFiles(); err != nil {
		return unsent(err)
	}
	req, err := ts.prepare(ctx, call)
	if err != nil {
		return unsent(err)
	}
	isApproved, err := ts.approver(ctx, req.clone())

	d := ts.newDecider(req)
	if isApproved && err == nil {
		d.heldFiles = call.files
		return d.decide(ctx, (*decider).approve)
	}
	return d.closeForApprover(ctx, err)
}

// closeForApprover stores an approver's denial. If the approver has failed, it withdraws the request.
func (d *decider) closeForApprover(ctx context.Context, approverErr error) Output {
	why, reason := declined, ""
	switch {
	case errors.Is(approverErr, ErrDeclined):
		reason = d.storableReason(toolcall.DenialReason(approverErr))
	case approverErr != nil:
		why = withdrawn
	}

	// The decision has to be stored even if the approver returned because ctx has ended.
	ctx, cancel := ledger.Detached(ctx)
	defer cancel()
	out := d.decide(ctx, func(d *decider, ctx context.Context) Output { return d.close(ctx, why, reason) })

	closedByApprover := out.Status == StatusNotSent && !out.Repeat && errors.Is(out.Err, closedBecause[why])
	switch {
	case closedByApprover && why == withdrawn:
		out.Text = toolcall.ApproverFailed
		out.Err = toolcall.HostError{Err: fmt.Errorf("agent: asking for approval: %w", approverErr)}
	case closedByApprover && approverErr != nil:
		out.Err = approverErr
	case why == declined && errors.Is(out.Err, casa.ErrStore):
		// The host has to know that the denial is not stored, and the model that it must not try again.
		out.Text += "\nAs to this answer, " + ErrDeclined.Error()
	}
	return out
}

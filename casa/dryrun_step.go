package casa

import (
	"cmp"
	"context"

	"github.com/casa-sdk/casa-go/casa/internal/answer"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
	"github.com/casa-sdk/casa-go/internal/transport"
)

const plannedText = "This is a dry run. The write was added to the plan, and nothing was sent to Casa."

// dryRunStep is the step that adds a write to a plan instead of sending it.
// It is in this package because the plan's types are public.
type dryRunStep struct {
	plan   *Plan // nil unless the client is a dry run's
	secret transport.Secret
}

// Handle implements [pipeline.Step].
func (s dryRunStep) Handle(ctx context.Context, req *pipeline.Request, next pipeline.Handler) pipeline.Reply {
	if s.plan == nil || !req.Tool.Writes {
		return next(ctx, req)
	}
	if ctx.Err() != nil {
		return pipeline.Failure(ledger.NotSent, transport.ContextError(ctx))
	}
	// The earlier steps make their last checks in this hook, as they would before a real attempt.
	if req.BeforeSend != nil {
		if err := req.BeforeSend(); err != nil {
			return pipeline.Failure(ledger.NotSent, err)
		}
	}

	preview := req.Preview
	write := PlannedWrite{
		Tool:    s.secret.Text(req.Tool.Name),
		Key:     preview.Key,
		Home:    preview.Home,
		Args:    preview.Args,
		Summary: preview.Summary,
	}
	for _, file := range preview.Files {
		write.Files = append(write.Files, file.(Attachment))
	}
	s.plan.add(write)

	recordID := ""
	if req.Tool.MakesRecord() {
		recordID = newPlaceholder()
	}
	return pipeline.Answered(ledger.Done, answer.Substitute(req.Tool.Name, plannedText, recordID))
}

// setPreview describes the call for the plan. It fails if a real call would fail to read the files.
func (cl *call) setPreview() error {
	if err := checkAll(cl.files); err != nil {
		return err
	}
	req, secret := &cl.request, cl.client.transport.Key
	req.Preview = &pipeline.Preview{
		Home:    secret.Text(req.TextArg("home")),
		Args:    secret.Bytes(req.Args),
		Summary: cl.summary().inFull(),
	}
	if req.Once != nil && req.Once.Write.Group == ledger.UserKeys {
		req.Preview.Key = req.Once.Write.Name
	}
	if cl.record != nil {
		req.Preview.Home = cmp.Or(req.Preview.Home, cl.record.home)
	}
	for _, file := range cl.files {
		req.Preview.Files = append(req.Preview.Files, file)
	}
	return nil
}

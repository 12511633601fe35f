package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// checked is a call that is fit to send.
type checked struct {
	offer
	args  spec.Args
	names []string // of files, as the model gave them
	files []casa.Attachment
}

// Call checks a model's tool call, asks a person if need be, and sends it.
//
// Whatever the model can act on is in the Output. The error is only for what
// the host must handle: a key that Casa rejects, a context that has ended, or
// an approver that failed. Even then the Output says whether the call happened.
func (ts *Toolset) Call(ctx context.Context, name string, args json.RawMessage) (Output, error) {
	c, err := ts.check(name, args)
	if err != nil {
		return unsent(err), nil
	}
	if !c.confirm {
		return ts.send(ctx, c)
	}
	req, err := c.request()
	if err != nil {
		return unsent(invalid(err)), nil
	}
	if ts.deferred {
		out := unsent(ErrPending)
		out.Pending = &req
		return out, nil
	}

	if err := ctx.Err(); err != nil {
		return unsent(err), err
	}
	yes, err := ts.approver(ctx, req.clone())
	if err != nil {
		err = fmt.Errorf("agent: asking for approval: %w", err)
		return Output{Text: "Not sent: nobody could be asked.", IsError: true, Err: err}, err
	}
	if !yes {
		return unsent(ErrDeclined), nil
	}
	return ts.run(ctx, req)
}

// Prepare is the first step of [Toolset.Call]: it checks a call and sends
// nothing. Unless ctx has ended, its error matches [casa.ErrInvalid], and its
// text is meant for the model.
func (ts *Toolset) Prepare(ctx context.Context, name string, args json.RawMessage) (Request, error) {
	if err := ctx.Err(); err != nil {
		return Request{}, err
	}
	c, err := ts.check(name, args)
	if err != nil {
		return Request{}, err
	}
	req, err := c.request()
	return req, invalid(err)
}

// Run is the last step of [Toolset.Call], with the same outcomes. It asks
// nobody: for a request with Confirm, calling Run says that a person agreed.
//
// It refuses a request that was altered, whose files have changed, or that
// this toolset has already sent. Another toolset cannot know that, so mark a
// stored request as taken before you run it.
func (ts *Toolset) Run(ctx context.Context, req Request) (Output, error) {
	if _, twice := ts.ran.LoadOrStore(req.ID, struct{}{}); twice {
		return unsent(ErrAlreadyRun), nil
	}
	out, err := ts.run(ctx, req)
	if !ts.offered[req.Tool].writes() || out.IsError && !errors.Is(out.Err, casa.ErrOutcomeUnknown) {
		ts.ran.Delete(req.ID)
	}
	return out, err
}

func (o offer) writes() bool { return o.Tool != nil && o.Writes }

func (ts *Toolset) run(ctx context.Context, req Request) (Output, error) {
	c, err := ts.restore(req)
	if err != nil {
		return unsent(invalid(err)), nil
	}
	return ts.send(ctx, c)
}

func (ts *Toolset) check(name string, raw json.RawMessage) (c *checked, err error) {
	o, ok := ts.offered[name]
	if !ok {
		return nil, invalid(notOffered(name))
	}
	c = &checked{offer: o}
	if c.args, c.names, err = o.parse(raw); err != nil {
		return nil, invalid(err)
	}
	// Here and not in the client, so that the approver sees it.
	if c.args["home"] == nil && o.TakesHome() && ts.client.Home() != "" {
		c.args["home"] = ts.client.Home()
	}
	c.files, err = ts.files.open(c.names)
	return c, invalid(err)
}

// send takes c.confirm to mean that a person has agreed.
func (ts *Toolset) send(ctx context.Context, c *checked) (Output, error) {
	out, err := ts.dispatch(ctx, c)
	if err == nil {
		return out, nil
	}
	if ctx.Err() != nil || errors.Is(err, casa.ErrUnauthorized) {
		return failed(err), err
	}
	return failed(err), nil
}

func (ts *Toolset) dispatch(ctx context.Context, c *checked) (Output, error) {
	switch c.Tool {
	case spec.Mind:
		index, err := ts.client.Mind(ctx)
		if err != nil {
			return Output{}, err
		}
		return Output{Text: index.String()}, nil
	case spec.Suggest:
		text, _ := c.args["suggestion"].(string)
		source, _ := c.args["source"].(string)
		answer, err := ts.client.SuggestMemory(ctx, casa.SuggestMemoryArgs{Suggestion: text, Source: source})
		if err != nil {
			return Output{}, err
		}
		return suggested(answer), nil
	}
	opts := []casa.CallOption{casa.WithAttachments(c.files...)}
	if c.confirm {
		opts = append(opts, casa.WithOwnerConfirmed())
	}
	res, err := ts.client.Call(ctx, c.Name, c.args, opts...)
	if err != nil {
		return Output{}, err
	}
	return answered(res), nil
}

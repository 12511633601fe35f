package casa

import (
	"context"
	"encoding/json"

	"github.com/casa-sdk/casa-go/gen"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// Call runs any tool, for tools and fields that are newer than this package.
// The args may be anything that encodes as a JSON object, such as a map or a
// [json.RawMessage], or nil. They are not checked against the tool's schema.
//
// A tool that this package does not know counts as a write, and is not given
// the default home.
func (c *Client) Call(ctx context.Context, tool string, args any, opts ...CallOption) (*Result, error) {
	known := spec.Lookup(tool)
	if known == nil {
		known = &spec.Tool{Name: tool, Writes: true}
	}
	return c.runUntyped(ctx, c.newToolCall(ctx, known, opts), args)
}

// runUntyped runs a tool with arguments of any type.
func (c *Client) runUntyped(ctx context.Context, cl *call, args any) (*Result, error) {
	return observe(ctx, cl, args, func(ctx context.Context) (*Result, error) {
		encoded, err := c.encodeUntypedArgs(cl.request.Tool, args)
		if err != nil {
			return nil, transport.Invalid("%w", err)
		}
		return cl.runTool(ctx, encoded)
	})
}

// typed implements every tool's method. The args point to the method's own copy of its struct.
func (c *Client) typed(ctx context.Context, tool string, args any, opts []CallOption) (*Result, error) {
	return c.runTyped(ctx, c.newToolCall(ctx, spec.Lookup(tool), opts), args)
}

// runTyped runs a tool with the args struct that args points to.
func (c *Client) runTyped(ctx context.Context, cl *call, args any) (*Result, error) {
	return observe(ctx, cl, args, func(ctx context.Context) (*Result, error) {
		encoded, err := c.encodeTypedArgs(cl.request.Tool, args, len(cl.files))
		if err != nil {
			return nil, transport.Invalid("%w", err)
		}
		return cl.runTool(ctx, encoded)
	})
}

func (cl *call) runTool(ctx context.Context, args json.RawMessage) (*Result, error) {
	if err := cl.setToolBody(args); err != nil {
		return nil, err
	}
	if tool := cl.request.Tool; tool.Creates() && cl.record == nil && cl.idempotencyKey == nil {
		defer cl.client.lists.markStale(tool.Record) // Ensure must see this record, which no key owns
	}
	if err := cl.send(ctx); err != nil {
		return nil, err
	}
	return cl.result(), nil
}

// setToolBody makes the request's body from the tool's arguments and the call's files.
func (cl *call) setToolBody(args json.RawMessage) error {
	req := &cl.request
	req.Args = args
	body, err := json.Marshal(gen.ToolCall{
		Tool:           req.Tool.Name,
		Args:           args,
		CorrelationID:  req.CorrelationID,
		OwnerConfirmed: cl.ownerConfirmed,
	})
	if err != nil {
		return transport.Invalid("%w", err)
	}
	if err := cl.client.refusePlaceholders(args); err != nil {
		return err
	}
	if len(cl.files) > 0 {
		return setUploadBody(&req.Request, body, cl.files)
	}
	req.SetBody(body)
	return nil
}

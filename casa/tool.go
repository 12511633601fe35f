package casa

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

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
	t := spec.Lookup(tool)
	if t == nil {
		t = &spec.Tool{Name: tool, Writes: true}
	}
	k := c.newCall(ctx, t, http.MethodPost, c.toolsURL, opts)
	return run(ctx, k, args, func(ctx context.Context) (*Result, error) {
		encoded, err := k.openArgs(args)
		if err != nil {
			return nil, transport.Invalid("%w", err)
		}
		return k.runTool(ctx, encoded)
	})
}

// typed is the body of every tool method. args points to the method's own copy of its struct.
func (c *Client) typed(ctx context.Context, tool string, args any, opts []CallOption) (*Result, error) {
	k := c.newCall(ctx, spec.Lookup(tool), http.MethodPost, c.toolsURL, opts)
	return run(ctx, k, args, func(ctx context.Context) (*Result, error) {
		if err := k.checkTyped(args); err != nil {
			return nil, transport.Invalid("%w", err)
		}
		return k.runTool(ctx, args)
	})
}

func (k *call) runTool(ctx context.Context, args any) (res *Result, err error) {
	body, err := json.Marshal(gen.ToolCall{Tool: k.tool.Name, Args: args, CorrelationID: k.CorrelationID, OwnerConfirmed: k.ownerConfirmed})
	if err != nil {
		return nil, transport.Invalid("%w", err)
	}
	if len(k.files) == 0 {
		k.SetBody(body)
	} else if err := k.setUpload(body); err != nil {
		return nil, err
	}
	err = k.sendOnce(ctx, args, func() (bool, error) {
		answer := decodeAnswer(k.answer)
		if answer.OK == nil {
			return false, k.noAnswer(`a JSON "ok"`)
		}
		if res = k.result(answer); !res.OK {
			return false, nil
		}
		return true, k.believe()
	})
	return res, err
}

// result makes the call's result of an answer that has its OK.
func (k *call) result(answer gen.ToolAnswer) *Result {
	k.refused = !*answer.OK
	return &Result{
		OK: *answer.OK, Tool: k.tool.Name, Text: k.client.transport.Key.Text(answer.Result),
		Created: answer.Created, CorrelationID: k.CorrelationID, Replayed: k.replayed, Raw: k.answer,
	}
}

// decodeAnswer leaves OK nil if body is no answer.
func decodeAnswer(body []byte) (answer gen.ToolAnswer) {
	err := json.Unmarshal(body, &answer)
	if _, oddField := errors.AsType[*json.UnmarshalTypeError](err); oddField {
		// Another field of an odd type must not hide the verdict, and stays in Raw.
		err = json.Unmarshal(body, new(struct{ OK *bool }))
	}
	if err != nil {
		return gen.ToolAnswer{}
	}
	return answer
}

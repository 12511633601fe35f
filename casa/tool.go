package casa

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"

	fastjson "github.com/segmentio/encoding/json"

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
	encoded, err := k.openArgs(args)
	if err != nil {
		return nil, k.fail(ctx, transport.Invalid("%w", err))
	}
	return k.runTool(ctx, encoded)
}

// typed is the body of every tool method. args points to the method's own copy of its struct.
func (c *Client) typed(ctx context.Context, tool string, args any, opts []CallOption) (*Result, error) {
	k := c.newCall(ctx, spec.Lookup(tool), http.MethodPost, c.toolsURL, opts)
	if err := k.checkTyped(args); err != nil {
		return nil, k.fail(ctx, transport.Invalid("%w", err))
	}
	return k.runTool(ctx, args)
}

func (k *call) runTool(ctx context.Context, args any) (*Result, error) {
	res, err := k.askTool(ctx, args)
	if err != nil {
		return nil, k.fail(ctx, err)
	}
	if res.OK {
		k.succeed(ctx, "ok")
	} else {
		k.succeed(ctx, "refused")
	}
	return res, nil
}

func (k *call) askTool(ctx context.Context, args any) (*Result, error) {
	body, err := json.Marshal(gen.ToolCall{Tool: k.tool.Name, Args: args, CorrelationID: k.CorrelationID, OwnerConfirmed: k.ownerConfirmed})
	if err != nil {
		return nil, transport.Invalid("%w", err)
	}
	if len(k.files) == 0 {
		k.SetBody(body)
	} else if err := k.setUpload(body); err != nil {
		return nil, err
	}
	var answer gen.ToolAnswer
	err = k.sendOnce(ctx, args, func() (bool, error) {
		if answer = decodeAnswer(k.answer); answer.OK == nil {
			return false, k.noAnswer(`a JSON "ok"`)
		}
		if *answer.OK && k.cutShort() {
			return false, errTooSoon
		}
		return *answer.OK, nil
	})
	if err != nil {
		return nil, err
	}
	return &Result{
		OK: *answer.OK, Tool: k.tool.Name, Text: k.client.transport.Key.Text(answer.Result),
		Created: answer.Created, CorrelationID: k.CorrelationID, Replayed: k.replayed, Raw: k.answer,
	}, nil
}

// decodeAnswer leaves OK nil if body is no answer.
func decodeAnswer(body []byte) (answer gen.ToolAnswer) {
	// The fast decoder recurses without a limit, so it gets no body that could nest deeply.
	shallow := bytes.Count(body, []byte("["))+bytes.Count(body, []byte("{")) < 10000
	if shallow && fastjson.Unmarshal(body, &answer) == nil {
		return answer
	}
	// Another field of an odd type must not hide the verdict, and stays in Raw.
	var verdict struct{ OK *bool }
	if json.Unmarshal(body, &verdict) != nil {
		return gen.ToolAnswer{}
	}
	_ = json.Unmarshal(body, &answer)
	return answer
}

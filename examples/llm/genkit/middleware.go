package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/firebase/genkit/go/ai"
	"github.com/openai/openai-go/option"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// sortTools is a model middleware that undoes Genkit's shuffling of the tools, which would defeat a prompt cache.
func sortTools(next ai.ModelFunc) ai.ModelFunc {
	return func(ctx context.Context, req *ai.ModelRequest, stream ai.ModelStreamCallback) (*ai.ModelResponse, error) {
		slices.SortFunc(req.Tools, func(a, b *ai.ToolDefinition) int { return cmp.Compare(a.Name, b.Name) })
		return next(ctx, req, stream)
	}
}

// repairArguments is an HTTP middleware that makes the arguments of every call in a response a JSON object.
// Genkit's OpenAI plugin ends the run on anything else, before a model middleware can see the reply.
func repairArguments(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
	res, err := next(req)
	if err != nil || !strings.HasPrefix(res.Header.Get("Content-Type"), "application/json") {
		return res, err
	}
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	if err != nil {
		return nil, err
	}
	const calls = "choices.0.message.tool_calls"
	for i, call := range gjson.GetBytes(body, calls).Array() {
		args, err := asObject(call.Get("function.arguments").String())
		if err != nil {
			return nil, err
		}
		body, err = sjson.SetBytes(body, fmt.Sprintf("%s.%d.function.arguments", calls, i), args)
		if err != nil {
			return nil, err
		}
	}
	repaired := *res
	repaired.Body, repaired.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return &repaired, nil
}

func asObject(args string) (string, error) {
	switch {
	case strings.TrimSpace(args) == "":
		return "{}", nil
	case gjson.Valid(args) && gjson.Parse(args).IsObject():
		return args, nil
	default:
		// No tool has this parameter, so the toolset sends nothing and tells the model.
		return sjson.Set("{}", "not_a_json_object", args)
	}
}

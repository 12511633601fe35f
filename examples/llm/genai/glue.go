package main

import (
	"context"

	"google.golang.org/genai"

	"github.com/casa-sdk/casa-go/casa/agent"
)

// configFor gives the model the toolset's instructions and tools.
func configFor(tools *agent.Toolset) *genai.GenerateContentConfig {
	var functions []*genai.FunctionDeclaration
	for _, tool := range tools.Tools() {
		functions = append(functions, &genai.FunctionDeclaration{
			Name: tool.Name, Description: tool.Description, ParametersJsonSchema: tool.InputSchema,
		})
	}
	return &genai.GenerateContentConfig{
		SystemInstruction: genai.NewContentFromText(tools.Instructions(), genai.RoleUser),
		Tools:             []*genai.Tool{{FunctionDeclarations: functions}},
	}
}

// respond runs a call, and returns its result in the form that Gemini expects.
func respond(ctx context.Context, tools *agent.Toolset, call *genai.FunctionCall) (*genai.Part, error) {
	out, err := tools.CallDecoded(ctx, call.Name, call.Args)
	response := map[string]any{"output": out.Text}
	if out.IsError {
		response = map[string]any{"error": out.Text}
	}
	result := &genai.FunctionResponse{ID: call.ID, Name: call.Name, Response: response}
	return &genai.Part{FunctionResponse: result}, err
}

// isEmpty reports whether a part of a reply has neither text nor a call. Gemini rejects such a part in a history.
func isEmpty(part *genai.Part) bool { return part.Text == "" && part.FunctionCall == nil }

package main

import (
	"context"

	"google.golang.org/genai"

	"github.com/casa-sdk/casa-go/casa/agent"
)

func configFor(tools *agent.Toolset) *genai.GenerateContentConfig {
	var functions []*genai.FunctionDeclaration
	for _, t := range tools.Tools() {
		functions = append(functions, &genai.FunctionDeclaration{Name: t.Name, Description: t.Description, ParametersJsonSchema: t.InputSchema})
	}
	return &genai.GenerateContentConfig{
		SystemInstruction: genai.NewContentFromText(tools.Instructions(), genai.RoleUser),
		Tools:             []*genai.Tool{{FunctionDeclarations: functions}},
	}
}

func respond(ctx context.Context, tools *agent.Toolset, call *genai.FunctionCall) (*genai.Part, error) {
	out, err := tools.CallDecoded(ctx, call.Name, call.Args)
	response := map[string]any{"output": out.Text}
	if out.IsError {
		response = map[string]any{"error": out.Text}
	}
	return &genai.Part{FunctionResponse: &genai.FunctionResponse{ID: call.ID, Name: call.Name, Response: response}}, err
}

package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/casa-sdk/casa-go/examples/llm/internal/scripted"
)

func TestLoop(t *testing.T) {
	const reply = `{"id":"resp_1","status":"completed","output":[%s]}`
	requests := scripted.Test(t, scripted.Provider{
		Name: "OPENAI",
		ToolCall: func(id, name, args string) string {
			return fmt.Sprintf(reply, fmt.Sprintf(`{"type":"function_call","call_id":%q,"name":%q,"arguments":%q}`, id, name, args))
		},
		Text: func(text string) string {
			return fmt.Sprintf(reply, fmt.Sprintf(`{"type":"message","role":"assistant","content":[{"type":"output_text","text":%q}]}`, text))
		},
	}, loop)
	assert.Contains(t, requests[0], `"strict":false`)
	assert.Contains(t, requests[1], `"call_id":"call_1"`)
	assert.Contains(t, requests[1], `"previous_response_id":"resp_1"`)
}

package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/casa-sdk/casa-go/examples/llm/internal/scripted"
)

func TestLoop(t *testing.T) {
	const reply = `{"type":"message","role":"assistant","stop_reason":%q,"content":[%s]}`
	requests := scripted.Test(t, scripted.Provider{
		Name: "ANTHROPIC",
		ToolCall: func(id, name, args string) string {
			return fmt.Sprintf(reply, "tool_use", fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":%s}`, id, name, args))
		},
		Text: func(text string) string {
			return fmt.Sprintf(reply, "end_turn", fmt.Sprintf(`{"type":"text","text":%q}`, text))
		},
	}, loop)
	assert.Contains(t, requests[0], `"input_schema":{"type":"object"`)
	assert.Contains(t, requests[1], `"tool_use_id":"call_1"`)
	assert.Contains(t, requests[1], `"is_error":true`)
}

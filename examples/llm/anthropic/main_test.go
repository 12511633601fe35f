package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/examples/llm/internal/host"
	"github.com/casa-sdk/casa-go/examples/llm/internal/scripted"
)

const reply = `{"type":"message","role":"assistant","stop_reason":%q,"content":[%s]}`

var messages = scripted.Provider{
	URLVariable: "ANTHROPIC_BASE_URL",
	Calls: func(calls ...scripted.Call) string {
		return fmt.Sprintf(reply, "tool_use", scripted.Join(calls, func(c scripted.Call) string {
			return fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":%s}`, c.ID, c.Name, c.Args)
		}))
	},
	Text: func(text string) string {
		return fmt.Sprintf(reply, "end_turn", fmt.Sprintf(`{"type":"text","text":%q}`, text))
	},
	System: "system.0.text", Names: "tools.#.name", Schemas: "tools.#.input_schema",
	Result: "messages.#.content|@flatten|#(tool_use_id==%q)",
}

func TestLoop(t *testing.T) { scripted.Test(t, program, messages) }

func TestANoIsMarkedAsAnError(t *testing.T) {
	stage := scripted.NewStage(t, program, messages, messages.Calls(scripted.Water("a", 10)), messages.Text("Fine."))
	stage.MustRun("n\n")
	assert.Contains(t, stage.Result("a"), `"is_error":true`)
}

func TestACutReplyRunsNothing(t *testing.T) {
	stage := scripted.NewStage(t, program, messages, strings.Replace(messages.Calls(scripted.Task("a")), "tool_use", "max_tokens", 1))
	_, err := stage.Run("")
	require.ErrorIs(t, err, host.ErrCutShort)
	assert.Empty(t, stage.Casa.Calls())
}

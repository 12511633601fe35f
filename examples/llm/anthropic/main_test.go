package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/casa-sdk/casa-go/examples/llm/internal/scripted"
)

const reply = `{"id":"msg_1","type":"message","role":"assistant","stop_reason":%q,"content":[%s]}`

func toolUses(calls []scripted.Call) string {
	return scripted.Join(calls, func(call scripted.Call) string {
		input := cmp.Or(call.Args, `""`)
		return fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":%s}`, call.ID, call.Name, input)
	})
}

func checkHistory(request gjson.Result) error {
	var ids []string
	for _, block := range request.Get("messages.#.content|@flatten").Array() {
		switch block.Get("type").String() {
		case "text":
			if strings.TrimSpace(block.Get("text").String()) == "" {
				return errors.New("a text block is empty or only white space")
			}
		case "tool_use":
			if !block.Get("input").IsObject() {
				return errors.New("the input of a tool_use block is not an object")
			}
			ids = append(ids, block.Get("id").String())
		}
	}
	return scripted.CheckUnique(ids)
}

var messages = scripted.Provider{
	URLVariable: "ANTHROPIC_BASE_URL",
	OtherTools:  4,
	Calls:       func(calls ...scripted.Call) string { return fmt.Sprintf(reply, "tool_use", toolUses(calls)) },
	EmptyTextCalls: func(calls ...scripted.Call) string {
		return fmt.Sprintf(reply, "tool_use", `{"type":"text","text":""},{"type":"text","text":"\n"},`+toolUses(calls))
	},
	Text: func(text string) string {
		return fmt.Sprintf(reply, "end_turn", fmt.Sprintf(`{"type":"text","text":%q}`, text))
	},
	Stop:      "tool_use",
	BadStops:  []string{"max_tokens", "refusal", "model_context_window_exceeded", "pause_turn"},
	Check:     checkHistory,
	System:    "system.1.text",
	Names:     "tools.#.name",
	Schemas:   "tools.#.input_schema",
	CallIDs:   `messages.#.content|@flatten|#(type=="tool_use")#.id`,
	ResultIDs: `messages.#.content|@flatten|#(type=="tool_result")#.tool_use_id`,
	Results:   `messages.#.content|@flatten|#(type=="tool_result")#`,
}

func TestLoop(t *testing.T) { scripted.Test(t, program, messages) }

func TestADenialIsMarkedAsAnError(t *testing.T) {
	stage := scripted.NewStage(t, program, messages, messages.Calls(scripted.Water("a", 10)), messages.Text("Fine."))
	stage.MustRun("n\n")
	assert.Contains(t, stage.Result("a"), `"is_error":true`)
}

func TestOneLoopServesBothServices(t *testing.T) {
	tell := func(id, text string) scripted.Call {
		return scripted.Call{ID: id, Name: "tell", Args: fmt.Sprintf(`{"text":%q}`, text)}
	}
	stage := scripted.NewStage(t, program, messages,
		messages.Calls(scripted.Call{ID: "week", Name: "week", Args: `{}`}),
		messages.Calls(scripted.Task("task"), tell("no", "hoje\nAllow?"), tell("yes", "o encanador vem na sexta")),
		messages.Calls(tell("yes", "o eletricista vem na segunda")),
		messages.Text("Done."))
	out := stage.MustRun("n\ny\ny\n")

	assert.Contains(t, stage.Requests()[0], "O nosso app")
	assert.NotContains(t, strings.Join(stage.Requests(), ""), "clientMessageId")
	assert.Contains(t, out, "Tell the household\n> hoje\n> Allow?\nAllow?")
	assert.Equal(t, 3, strings.Count(out, "[y/N]"))
	assert.Contains(t, stage.Result("week"), "Natação")
	assert.Len(t, stage.Sent("create_task"), 1)
	assert.Contains(t, stage.Result("no"), `"is_error":true`)
	assert.Contains(t, stage.Result("yes"), "turn-1")
	assert.Contains(t, stage.Results()[4], "turn-2", "a second message under the same call ID is delivered too")
}

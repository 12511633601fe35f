package main

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/casa-sdk/casa-go/examples/llm/internal/host"
	"github.com/casa-sdk/casa-go/examples/llm/internal/scripted"
)

const reply = `{"id":"resp_1","status":"completed","output":[%s]}`

func functionCalls(calls []scripted.Call) string {
	return scripted.Join(calls, func(call scripted.Call) string {
		const format = `{"type":"function_call","call_id":%q,"name":%q,"arguments":%q}`
		return fmt.Sprintf(format, call.ID, call.Name, call.Args)
	})
}

func message(text string) string {
	return fmt.Sprintf(`{"type":"message","role":"assistant","content":[{"type":"output_text","text":%q}]}`, text)
}

const resultIDs = `input.#(type=="function_call_output")#.call_id`

func checkHistory(request gjson.Result) error {
	for _, call := range request.Get(`input.#(type=="function_call")#`).Array() {
		if call.Get("arguments").Type != gjson.String {
			return errors.New("a function call lacks the required parameter arguments")
		}
	}
	return scripted.CheckUnique(scripted.Strings(request, resultIDs))
}

var api = scripted.Provider{
	URLVariable: "OPENAI_BASE_URL",
	Calls:       func(calls ...scripted.Call) string { return fmt.Sprintf(reply, functionCalls(calls)) },
	EmptyTextCalls: func(calls ...scripted.Call) string {
		return fmt.Sprintf(reply, message("")+","+functionCalls(calls))
	},
	Text:      func(text string) string { return fmt.Sprintf(reply, message(text)) },
	Stop:      "completed",
	BadStops:  []string{"incomplete", "failed", "cancelled"},
	Check:     checkHistory,
	System:    "instructions",
	Names:     "tools.#.name",
	Schemas:   "tools.#.parameters",
	CallIDs:   `input.#(type=="function_call")#.call_id`,
	ResultIDs: resultIDs,
	Results:   `input.#(type=="function_call_output")#.output`,
}

func TestLoop(t *testing.T) { scripted.Test(t, program, api) }

func TestReasoningGoesBackAndToolsAreNotStrict(t *testing.T) {
	const reasoning = `{"type":"reasoning","id":"rs_1","summary":[]}`
	first := fmt.Sprintf(reply, reasoning+","+functionCalls([]scripted.Call{scripted.Task("a")}))
	stage := scripted.NewStage(t, program, api, first, api.Text("Fine."))
	stage.MustRun("", "-model", "another")
	for _, want := range []string{`"strict":false`, reasoning, `"model":"another"`} {
		assert.Contains(t, stage.Requests()[1], want)
	}
}

func TestARefusalRunsNothing(t *testing.T) {
	const refusal = `[{"type":"message","role":"assistant","content":[{"type":"refusal","refusal":"I cannot."}]},`
	stage := scripted.NewStage(t, program, api, strings.Replace(api.Calls(scripted.Task("a")), "[", refusal, 1))
	_, err := stage.Run("")
	require.ErrorIs(t, err, host.ErrCutShort)
	require.ErrorContains(t, err, "I cannot.")
	assert.Empty(t, stage.Casa.Calls())
}

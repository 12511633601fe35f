package main

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/casa-sdk/casa-go/examples/llm/internal/host"
	"github.com/casa-sdk/casa-go/examples/llm/internal/scripted"
)

const reply = `{"candidates":[{"finishReason":"STOP","content":{"role":"model","parts":[%s]}}]}`

// functionCalls leaves out empty arguments, because Gemini's args can only be an object or absent.
func functionCalls(calls []scripted.Call) string {
	return scripted.Join(calls, func(call scripted.Call) string {
		fields := fmt.Sprintf(`"id":%q,"name":%q`, call.ID, call.Name)
		if call.Args != "" {
			fields += `,"args":` + call.Args
		}
		return `{"functionCall":{` + fields + `},"thoughtSignature":"c2lnbmVk"}`
	})
}

func checkHistory(request gjson.Result) error {
	for _, part := range request.Get("contents.#.parts|@flatten").Array() {
		if len(part.Get("[text,functionCall,functionResponse]").Array()) == 0 {
			return errors.New("a part has no data")
		}
	}
	return nil
}

var gemini = scripted.Provider{
	URLVariable: "GOOGLE_GEMINI_BASE_URL",
	Decodes:     true,
	Calls:       func(calls ...scripted.Call) string { return fmt.Sprintf(reply, functionCalls(calls)) },
	EmptyTextCalls: func(calls ...scripted.Call) string {
		return fmt.Sprintf(reply, `{"text":""},`+functionCalls(calls))
	},
	Text:      func(text string) string { return fmt.Sprintf(reply, fmt.Sprintf(`{"text":%q}`, text)) },
	Stop:      "STOP",
	BadStops:  []string{"MAX_TOKENS", "SAFETY", "MALFORMED_FUNCTION_CALL"},
	Check:     checkHistory,
	System:    "systemInstruction.parts.0.text",
	Names:     "tools.0.functionDeclarations.#.name",
	Schemas:   "tools.0.functionDeclarations.#.parametersJsonSchema",
	CallIDs:   "contents.#.parts|@flatten|#.functionCall.id",
	ResultIDs: "contents.#.parts|@flatten|#.functionResponse.id",
	Results:   "contents.#.parts|@flatten|#.functionResponse.response",
}

func TestLoop(t *testing.T) { scripted.Test(t, program, gemini) }

func TestResultsHaveGeminisFormat(t *testing.T) {
	stage := scripted.NewStage(t, program, gemini,
		gemini.Calls(scripted.Task("done"), scripted.Water("no", 10)), gemini.Text("Fine."))
	stage.MustRun("n\n")
	assert.Contains(t, stage.Result("done"), `{"output":`)
	assert.Contains(t, stage.Result("no"), `{"error":`)
	assert.Contains(t, stage.Requests()[1], `"thoughtSignature":"c2lnbmVk"`)
}

func TestABlockedPromptIsAnError(t *testing.T) {
	_, err := scripted.NewStage(t, program, gemini, `{"promptFeedback":{"blockReason":"OTHER"}}`).Run("")
	require.ErrorIs(t, err, host.ErrCutShort)
}

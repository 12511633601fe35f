package scripted

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Call is a tool call as the model writes it. Args is JSON, or empty.
type Call struct{ ID, Name, Args string }

// Provider describes the format of one provider's API.
type Provider struct {
	URLVariable string // the environment variable that points the library at another server
	Decodes     bool   // whether the library turns a call's numbers into float64
	OtherTools  int    // how many tools the loop has beside Casa's

	Calls          func(calls ...Call) string // builds a reply with tool calls
	EmptyTextCalls func(calls ...Call) string // builds the same reply with an empty text before the calls
	Text           func(text string) string   // builds a final reply
	Stop           string                     // the stop reason of a reply with tool calls
	BadStops       []string                   // the stop reasons of a reply that was cut or refused

	// Check returns an error for a request whose history the real API is known to reject.
	Check func(request gjson.Result) error

	// These are gjson paths into a request.
	System    string // the system prompt
	Names     string // the list of the tools' names
	Schemas   string // the list of their schemas
	CallIDs   string // the list of the IDs of all calls in the history
	ResultIDs string // the list of the IDs of all results
	Results   string // the list of those results
}

// Join formats each call, and joins them for use inside a JSON list.
func Join(calls []Call, format func(Call) string) string {
	var formatted []string
	for _, call := range calls {
		formatted = append(formatted, format(call))
	}
	return strings.Join(formatted, ",")
}

// Strings returns the list at a gjson path.
func Strings(request gjson.Result, path string) (list []string) {
	for _, item := range request.Get(path).Array() {
		list = append(list, item.String())
	}
	return list
}

// CheckUnique returns an error if a list of call IDs has a duplicate.
func CheckUnique(ids []string) error {
	for i, id := range ids {
		if slices.Contains(ids[:i], id) {
			return fmt.Errorf("the call ID %q occurs twice", id)
		}
	}
	return nil
}

// check returns why the provider would reject a request. Every provider requires one result for each call.
func (p Provider) check(request gjson.Result) error {
	calls, results := Strings(request, p.CallIDs), Strings(request, p.ResultIDs)
	if !slices.Equal(slices.Sorted(slices.Values(calls)), slices.Sorted(slices.Values(results))) {
		return fmt.Errorf("the calls %q have the results %q", calls, results)
	}
	return p.Check(request)
}

// ChatCompletions is OpenAI's Chat Completions API.
var ChatCompletions = Provider{
	URLVariable:    "OPENAI_BASE_URL",
	Calls:          func(calls ...Call) string { return chatCompletion(`null`, calls) },
	EmptyTextCalls: func(calls ...Call) string { return chatCompletion(`""`, calls) },
	Text: func(text string) string {
		return fmt.Sprintf(`{"choices":[{"finish_reason":"stop","message":{"role":"assistant","content":%q}}]}`, text)
	},
	Stop:     "tool_calls",
	BadStops: []string{"length", "content_filter"},
	Check: func(request gjson.Result) error {
		for _, call := range request.Get("messages.#.tool_calls|@flatten").Array() {
			if call.Get("function.arguments").Type != gjson.String {
				return errors.New("a tool call lacks the required parameter function.arguments")
			}
		}
		return CheckUnique(Strings(request, "messages.#.tool_call_id"))
	},
	System:    `messages.#(role=="system").content`,
	Names:     "tools.#.function.name",
	Schemas:   "tools.#.function.parameters",
	CallIDs:   "messages.#.tool_calls|@flatten|#.id",
	ResultIDs: "messages.#.tool_call_id",
	Results:   `messages.#(role=="tool")#.content`,
}

func chatCompletion(content string, calls []Call) string {
	const (
		replyFormat = `{"choices":[{"finish_reason":"tool_calls",
			"message":{"role":"assistant","content":%s,"tool_calls":[%s]}}]}`
		callFormat = `{"id":%q,"type":"function","function":{"name":%q,"arguments":%q}}`
	)
	return fmt.Sprintf(replyFormat, content, Join(calls, func(call Call) string {
		return fmt.Sprintf(callFormat, call.ID, call.Name, call.Args)
	}))
}

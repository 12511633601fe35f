package scripted

import (
	"context"
	"flag"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casatest"
	"github.com/casa-sdk/casa-go/examples/llm/internal/host"
)

const water = "run_irrigation_zone"

// Water is a call that needs approval. Neither Casa nor the toolset suppresses a duplicate of it.
func Water(id string, minutes int) Call {
	return Call{id, water, fmt.Sprintf(`{"zone":"lawn","minutes":%d}`, minutes)}
}

// Task is a write that needs no approval.
func Task(id string) Call { return Call{id, "create_task", `{"title":"Mow"}`} }

type suite struct {
	program host.Program
	Provider
}

// Test checks what must hold for every loop.
func Test(t *testing.T, program host.Program, provider Provider) {
	s := suite{program, provider}
	t.Run("the command line", s.commandLine)
	t.Run("the model sees the instructions and whole schemas", s.definitions)
	t.Run("only an approval sends a call", s.approval)
	t.Run("one of several calls needs approval", s.oneOfSeveral)
	t.Run("each of several calls gets its own answer", s.severalApprovals)
	t.Run("calls run in order, also after one that needs approval", s.order)
	t.Run("calls that share an ID get their own results", s.sharedID)
	t.Run("empty arguments are no arguments", s.emptyArguments)
	t.Run("an empty text does not spoil the history", s.emptyText)
	t.Run("the toolset answers a model's mistakes", s.mistakes)
	t.Run("numbers arrive unchanged or not at all", s.numbers)
	t.Run("a reply that was cut or refused runs nothing", s.badStops)
	t.Run("a lost reply is not reported as done", s.lostReply)
	t.Run("a rejected key ends the run", s.rejectedKey)
	t.Run("a model that keeps calling is stopped", s.endless)
	t.Run("Ctrl-C at the prompt sends nothing", s.interrupted)
}

// stage scripts a model that makes each turn's calls and then says that it has finished.
// Its last words hold control characters, which must not be printed.
func (s suite) stage(t *testing.T, turns ...[]Call) *Stage {
	var replies []string
	for _, calls := range turns {
		replies = append(replies, s.Calls(calls...))
	}
	return NewStage(t, s.program, s.Provider, append(replies, s.Text("That is\r\b all."))...)
}

func (s suite) commandLine(t *testing.T) {
	stage := s.stage(t)
	assert.Contains(t, stage.MustRun("", "Add", "5% {off}"), "That is all.")
	assert.Contains(t, stage.Requests()[0], `"Add 5% {off}"`)

	t.Setenv(s.program.KeyVariable, "")
	_, err := stage.Run("")
	require.ErrorContains(t, err, "set "+s.program.KeyVariable)
	usage, err := stage.Run("", "-h")
	require.ErrorIs(t, err, flag.ErrHelp)
	assert.Contains(t, usage, "Usage: go -C examples/llm/"+s.program.Name)
	assert.Len(t, stage.Requests(), 1)
}

func (s suite) definitions(t *testing.T) {
	var tools *agent.Toolset
	loop := s.program.Loop
	s.program.Loop = func(ctx context.Context, chat *host.Chat) error {
		tools = chat.Tools
		return loop(ctx, chat)
	}
	stage := s.stage(t, []Call{Water("a", 10)})
	stage.MustRun("n\n")
	first, second := gjson.Parse(stage.Requests()[0]), gjson.Parse(stage.Requests()[1])

	lasting, _, _ := strings.Cut(tools.Instructions(), "Today is")
	assert.Contains(t, first.Get(s.System).String(), lasting)
	assert.Contains(t, first.Get(s.System).String(), time.Now().Format("UTC-07:00"))

	schemas := map[string]gjson.Result{}
	for i, schema := range first.Get(s.Schemas).Array() {
		schemas[first.Get(s.Names).Array()[i].String()] = schema
	}
	require.Len(t, schemas, len(tools.Tools())+s.OtherTools)
	for _, tool := range tools.Tools() {
		want := gjson.ParseBytes(tool.InputSchema)
		assert.Equal(t, want.Get("properties").Value(), schemas[tool.Name].Get("properties").Value(), tool.Name)
		// Eino sorts the required names.
		assert.ElementsMatch(t, want.Get("required").Value(), schemas[tool.Name].Get("required").Value(), tool.Name)
	}
	if s.Stop == ChatCompletions.Stop {
		for _, request := range []gjson.Result{first, second} {
			assert.Contains(t, []string{"gpt-6-sol", "gpt-6-luna"}, request.Get("model").String(),
				"no other GPT-6 model takes tools on Chat Completions")
			assert.Equal(t, "none", request.Get("reasoning_effort").String())
		}
	}
	assert.Equal(t, first.Get("tools").Raw, second.Get("tools").Raw, "a prompt cache needs the same bytes")
}

func (s suite) approval(t *testing.T) {
	stage := s.stage(t, []Call{Water("no", 100)}, []Call{Water("yes", 10)}, []Call{Water("unanswered", 20)})
	out := stage.MustRun("n\nYes\r\n")

	assert.Equal(t, 3, strings.Count(out, "Allow?"))
	assert.Contains(t, out, "That is all.")
	assert.Contains(t, stage.Result("no"), "declined")
	assert.Contains(t, stage.Result("yes"), "Watering Lawn")
	assert.Contains(t, stage.Result("unanswered"), "declined")
	require.Len(t, stage.Casa.Activity(), 1)
	assert.True(t, stage.Casa.Activity()[0].OwnerConfirmed)
	assertSent(t, stage, water, Water("", 10).Args)
}

func (s suite) oneOfSeveral(t *testing.T) {
	stage := s.stage(t, []Call{Task("task"), Water("water", 10), {"read", "list_notes", `{}`}})
	assert.Equal(t, 1, strings.Count(stage.MustRun("y\n"), "Allow?"))

	assert.Contains(t, stage.Result("task"), "The new task has the id")
	assert.NotContains(t, stage.Result("task"), "repeat")
	assert.Contains(t, stage.Result("water"), "Watering Lawn")
	assert.NotEmpty(t, stage.Result("read"))
	assertSent(t, stage, "create_task", Task("").Args)
	assertSent(t, stage, water, Water("", 10).Args)
	assertSent(t, stage, "list_notes", `{}`)
}

func (s suite) severalApprovals(t *testing.T) {
	stage := s.stage(t, []Call{Water("111", 111), Water("122", 122)})
	stage.MustRun("n\ny\n")

	assert.Contains(t, stage.Result("111"), "declined")
	assert.Contains(t, stage.Result("122"), "Watering Lawn")
	assertSent(t, stage, water, Water("", 122).Args)
}

func (s suite) mistakes(t *testing.T) {
	stage := s.stage(t, []Call{
		{"misnamed", water, `{"zone":"lawn","duration":10}`},
		{"fraction", water, `{"zone":"lawn","minutes":2.5}`},
		{"made up", "delete_task", `{"task_id":"1"}`},
		{"zero", "update_service", `{"service_id":"1","name":"Water","cost":0,"phone":null}`},
		{"tidied", "create_expense", `{"amount":"240.50","category":"Other","spent_at":"2026-03-04",` +
			`"payee":"","item_id":null,"is_investment":"N/A"}`},
	})
	assert.Equal(t, 1, strings.Count(stage.MustRun("y\n"), "Allow?"))

	assert.Contains(t, stage.Result("misnamed"), "minutes is required")
	assert.Contains(t, stage.Result("fraction"), "Not sent")
	assert.Contains(t, stage.Result("made up"), agent.ErrNotOffered.Error())
	assert.Contains(t, stage.Result("zero"), "may be a placeholder")
	assertSent(t, stage, "create_expense", `{"amount":240.5,"category":"other","spent_at":"2026-03-04"}`)
	assert.Len(t, stage.Casa.Activity(), 1)
}

func (s suite) numbers(t *testing.T) {
	const policy = `{"type":"home","insurer":"Acme","policy_number":"12345678901234567891","premium":1234567.89}`
	stage := s.stage(t, []Call{
		{"long", "create_note", `{"body":12345678901234567891}`},
		{"decimal", "create_task", `{"title":2.10}`},
		{"inexact", "create_expense", `{"amount":9007199254740993,"category":"other"}`},
		{"exact", "create_insurance_policy", policy},
	})
	assert.Equal(t, 1, strings.Count(stage.MustRun("y\n"), "Allow?"))

	assertSent(t, stage, "create_insurance_policy", policy)
	assert.Contains(t, stage.Result("inexact"), "Not sent")
	if s.Decodes {
		assert.Contains(t, stage.Result("long"), "write it in quotes")
		assert.Contains(t, stage.Result("decimal"), "write it in quotes")
		assert.Len(t, stage.Casa.Activity(), 1)
	} else {
		assertSent(t, stage, "create_note", `{"body":"12345678901234567891"}`)
		assertSent(t, stage, "create_task", `{"title":"2.10"}`)
	}
}

func (s suite) badStops(t *testing.T) {
	for _, reason := range append(s.BadStops, "", "a new reason") {
		t.Run(reason, func(t *testing.T) {
			good := s.Calls(Task("task"), Water("water", 10))
			bad := strings.Replace(good, strconv.Quote(s.Stop), strconv.Quote(reason), 1)
			stage := NewStage(t, s.program, s.Provider, bad, s.Calls(Water("first", 5)), bad)
			for range 2 { // The bad reply comes first in one run, and after an approval in the other.
				_, err := stage.Run("y\ny\n")
				require.ErrorContains(t, err, "its calls were not run")
			}
			assert.Empty(t, stage.Sent("create_task"))
			assertSent(t, stage, water, Water("", 5).Args)
		})
	}
}

func (s suite) lostReply(t *testing.T) {
	stage := s.stage(t, []Call{Water("lost", 10)})
	stage.Casa.Inject(casatest.Fault{Tool: water, LoseReply: true})
	stage.MustRun("y\n")

	assert.Contains(t, stage.Result("lost"), "may have")
	assertSent(t, stage, water, Water("", 10).Args)
}

func (s suite) rejectedKey(t *testing.T) {
	stage := s.stage(t, []Call{Task("task")})
	stage.Casa.RevokeKey(stage.Casa.Key)
	_, err := stage.Run("")

	require.ErrorContains(t, err, "401")
	assert.NotContains(t, err.Error(), stage.Casa.Key)
	assert.Len(t, stage.Requests(), 1)
}

func (s suite) endless(t *testing.T) {
	var turns [][]Call
	for i := range 2 * host.MaxTurns {
		turns = append(turns, []Call{Water(fmt.Sprint(i), 10)})
	}
	stage := s.stage(t, turns...)
	_, err := stage.Run("")

	require.Error(t, err)
	assert.Len(t, stage.Requests(), host.MaxTurns)
}

// ctrlC is a terminal at which the person presses Ctrl-C, and types nothing until the test ends.
type ctrlC struct {
	t      *testing.T
	cancel context.CancelFunc
}

func (c ctrlC) Read([]byte) (int, error) {
	c.cancel()
	<-c.t.Context().Done()
	return 0, io.EOF
}

func (s suite) interrupted(t *testing.T) {
	stage := s.stage(t, []Call{Water("a", 10)})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()

	require.ErrorIs(t, s.program.Run(ctx, nil, ctrlC{t, cancel}, io.Discard), context.Canceled)
	assert.Empty(t, stage.Sent(water))
}

func assertSent(t *testing.T, stage *Stage, tool, args string) {
	t.Helper()
	sent := stage.Sent(tool)
	require.Len(t, sent, 1, tool)
	assert.JSONEq(t, args, sent[0])
}

package nosso

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/casa-sdk/casa-go/internal/toolcall"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// DefaultMaxOutput is the default of [WithMaxOutput].
const DefaultMaxOutput = toolcall.DefaultMaxOutput

// Toolset offers the service's tools to a language model. It is safe for
// concurrent use. The program that runs the model's calls is called the host.
type Toolset struct {
	client *Client
	toolsetConfig
	tools []Tool
}

// ToolsetOption configures a [Toolset].
type ToolsetOption func(*toolsetConfig)

type toolsetConfig struct {
	approver   func(context.Context, string) (bool, error)
	noApproval bool
	maxOutput  int
}

// WithApprover offers tell, and calls approve to decide whether each message may
// be sent. It may be called from several goroutines at once.
//
// The message is the exact text that will be sent. If the model said which person
// or occurrence it is about, an extra line in brackets gives that ID. A message
// with characters that could hide text is returned to the model without asking.
//
// To give the model the person's reason for a denial, return an error that wraps
// [ErrDeclined], as in fmt.Errorf("%w: it is on Friday", nosso.ErrDeclined).
// Any other error means that nobody could be asked.
func WithApprover(approve func(ctx context.Context, message string) (bool, error)) ToolsetOption {
	return func(c *toolsetConfig) { c.approver = approve }
}

// WithoutApproval offers tell, and lets the model write to the whole household without asking anyone.
func WithoutApproval() ToolsetOption { return func(c *toolsetConfig) { c.noApproval = true } }

// WithMaxOutput limits the size of an [Output]'s Text. The default is 32 KiB, and the minimum is 2 KiB.
func WithMaxOutput(bytes int) ToolsetOption { return func(c *toolsetConfig) { c.maxOutput = bytes } }

// NewToolset asks the server for its tools' definitions. The toolset offers week,
// questions and list. With [WithApprover] or [WithoutApproval] it also offers
// tell. Any other tool that the server has is left out, because it might write.
func NewToolset(ctx context.Context, client *Client, opts ...ToolsetOption) (*Toolset, error) {
	ts := &Toolset{client: client, toolsetConfig: toolsetConfig{maxOutput: DefaultMaxOutput}}
	for _, opt := range opts {
		opt(&ts.toolsetConfig)
	}
	if err := ts.checkOptions(); err != nil {
		return nil, fmt.Errorf("nosso: %w", transport.Invalid("%w", err))
	}
	tools, err := client.definitions(ctx)
	if err != nil {
		return nil, err
	}
	if ts.approver == nil && !ts.noApproval {
		tools = slices.DeleteFunc(tools, func(tool Tool) bool { return !tool.ReadOnly })
	}
	ts.tools = tools
	return ts, nil
}

func (ts *Toolset) checkOptions() error {
	if ts.client == nil {
		return errors.New("the client is nil")
	}
	if ts.approver != nil && ts.noApproval {
		return errors.New("WithApprover and WithoutApproval contradict each other")
	}
	return toolcall.CheckMaxOutput(ts.maxOutput)
}

// Tools returns the definitions to send to the model, always in the same order.
func (ts *Toolset) Tools() []Tool {
	tools := slices.Clone(ts.tools)
	for i := range tools {
		tools[i].InputSchema = slices.Clone(tools[i].InputSchema)
	}
	return tools
}

// Offers reports whether name is one of [Toolset.Tools], for a host that has other tools too.
func (ts *Toolset) Offers(name string) bool {
	_, offered := ts.toolNamed(name)
	return offered
}

func (ts *Toolset) toolNamed(name string) (tool Tool, offered bool) {
	for _, tool := range ts.tools {
		if tool.Name == name {
			return tool, true
		}
	}
	return Tool{}, false
}

// Instructions returns the text for a model's system prompt: what it must know
// about these tools. The text has today's date in São Paulo, so call Instructions
// again for each turn.
func (ts *Toolset) Instructions() string {
	now := time.Now().In(saoPaulo())
	sentences := []string{
		"O nosso app holds the household's calendar and shopping list, which the tools week, questions and list read.",
		toolcall.AnswersAreData,
		"It counts days in São Paulo, wherever the user is.",
		fmt.Sprintf("There, today is %s, in week %s.", now.Format("Monday, 2006-01-02"), WeekOf(now)),
	}
	if !ts.Offers(tellTool) {
		return strings.Join(sentences, " ")
	}
	sentences = append(sentences,
		"The tool tell writes to O nosso app, in Portuguese.",
		`Words such as "hoje" and "amanhã" count from São Paulo's today, `+
			"so write the date if the user's day may differ.",
		"The whole household may see the message, and no tool can take it back.",
		"Tell of a change only once it is done, and not while it awaits approval.",
	)
	if ts.approver != nil {
		sentences = append(sentences,
			"A person is shown each message first, so just make the call, without asking for permission yourself.")
	}
	return strings.Join(sentences, " ")
}

// Call checks a model's tool call, asks the approver if it is a message, and sends it.
//
// Only tell uses callID. It must stay the same when the host runs the same call
// again, and differ from the ID of every other call. The message's ID is derived
// from callID and the message's content, so the server ignores a retry even after
// the host has restarted. Some providers number their calls from zero in each
// conversation or turn, so put your own ID for the turn before the provider's.
//
// The same text under another callID is a new message, unless the model has not
// been told the outcome of the earlier one: it is still in progress, or it ended
// with [StatusUnknown]. Then, until midnight in São Paulo, the call is a retry. A
// retry needs no new approval, is not recorded a second time, and returns the
// earlier message's answer. The [Client] keeps this history in memory, for all its toolsets.
//
// Everything that the model can act on is in the Output. The error is only for
// what the host must handle: a rejected token, a closed client, a context that
// has ended, an approver that failed, or tell without a callID. Even with an
// error, the Output says whether the call happened.
func (ts *Toolset) Call(ctx context.Context, callID, name string, args json.RawMessage) (Output, error) {
	call := &modelCall{toolset: ts, id: callID, name: name, args: args}
	out := call.run(ctx)
	if !call.reachedClient {
		call.observeUnsent(ctx, out)
	}
	out.Text = toolcall.Cap(ts.client.transport.Key.Text(out.Text), ts.maxOutput)
	out.IsError = out.Status != StatusDone
	return out, toolcall.ForHost(ctx, out.Err, ErrUnauthorized, ErrClosed)
}

// modelCall is one use of [Toolset.Call].
type modelCall struct {
	toolset  *Toolset
	id, name string
	args     json.RawMessage

	reachedClient bool // whether it was passed to the client, which reports it to the observers
}

func (c *modelCall) run(ctx context.Context) Output {
	tool, offered := c.toolset.toolNamed(c.name)
	if !offered {
		return notSent(toolcall.NotOffered(c.name))
	}
	args, err := tool.readArgs(c.args)
	if err != nil {
		return notSent(err)
	}
	if tool.Name == tellTool {
		return c.tell(ctx, args)
	}
	c.reachedClient = true
	res, err := c.toolset.client.newCall(tool.Name).run(ctx, args, nil)
	if err != nil {
		return failed(err)
	}
	return c.toolset.answered(&res)
}

// Package host is what the agent loops share: a command line, a toolset, and a person at the terminal.
package host

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/examples/internal/connect"
)

const usage = `Usage: go -C examples/llm/%s run . [flags] [REQUEST]

Has a model carry out the request on a Casa sandbox, and asks you before it
records an expense or turns on water.
Set %s to your key with the model's provider.`

// Program is the agent loop for one library.
type Program struct {
	Name        string // the name of its folder
	KeyVariable string // the environment variable with the key for the model's provider
	Model       string // the default of -model
	// Interrupts is set if the loop pauses its run for approvals. The loop then calls [Chat.Decide].
	Interrupts bool
	// Loop runs until the model has dealt with the request.
	Loop func(context.Context, *Chat) error
}

// Main runs the program at the terminal.
func (p Program) Main() {
	connect.Main(func(ctx context.Context, args []string, out io.Writer) error {
		return p.Run(ctx, args, os.Stdin, out)
	})
}

// Run takes the user's request from args, and their approvals from in.
func (p Program) Run(ctx context.Context, args []string, in io.Reader, out io.Writer) error {
	flags := connect.NewFlags(fmt.Sprintf(usage, p.Name, p.KeyVariable), out)
	model := flags.String("model", p.Model, "the model's `name`")
	if err := flags.Parse(args, connect.AnyNumber); err != nil {
		return err
	}
	chat := &Chat{
		Request: cmp.Or(strings.Join(flags.Args(), " "), "Water the front lawn for ten minutes."),
		Model:   *model, Key: strings.TrimSpace(os.Getenv(p.KeyVariable)),
		answers: bufio.NewScanner(in), out: out,
	}
	if chat.Key == "" {
		return fmt.Errorf("set %s to your key with the model's provider", p.KeyVariable)
	}
	conn, err := connect.Open(out)
	if err != nil {
		return err
	}
	defer conn.Close()

	approval := agent.WithApprover(chat.approve)
	if p.Interrupts {
		approval = agent.WithDeferredApproval()
	}
	chat.Tools, err = agent.NewToolset(conn.Client, approval, agent.WithLocation(time.Local))
	if err != nil {
		return err
	}
	return p.Loop(ctx, chat)
}

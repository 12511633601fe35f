package host

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/casa-sdk/casa-go/casa/agent"
)

// MaxTurns bounds a loop whose model keeps calling tools.
const MaxTurns = 20

// Why a loop gives up.
var (
	ErrCutShort   = errors.New("the model's reply was cut short, so its calls were not run")
	ErrUnfinished = errors.New("the model did not finish")
)

// Chat is one request, and the person who made it.
type Chat struct {
	Request    string
	Model, Key string // for the model's provider
	Tools      *agent.Toolset

	answers *bufio.Scanner
	out     io.Writer
}

// Say prints a model's text without the control characters that could redraw an approval prompt.
func (c *Chat) Say(text string) {
	if text == "" {
		return
	}
	fmt.Fprintln(c.out, strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text))
}

// Decide asks the person about the pending request with that ID, and carries out their answer.
func (c *Chat) Decide(ctx context.Context, id string) (agent.Output, error) {
	req, err := c.Tools.Request(ctx, id)
	if err != nil {
		return agent.Output{}, err
	}
	yes, err := c.ask(ctx, req)
	if err != nil {
		return agent.Output{}, err
	}
	if yes {
		return c.Tools.Approve(ctx, id)
	}
	return c.Tools.Decline(ctx, id)
}

// ask takes anything but a yes for a no, and also the end of the input.
func (c *Chat) ask(ctx context.Context, req agent.Request) (bool, error) {
	fmt.Fprintf(c.out, "\n%s\nAllow? [y/N] ", req.Summary)
	answered := make(chan bool, 1)
	go func() { answered <- c.answers.Scan() }() // Ctrl-C does not end a read
	select {
	case <-ctx.Done():
		return false, ctx.Err()
	case <-answered:
		answer := strings.ToLower(strings.TrimSpace(c.answers.Text()))
		return answer == "y" || answer == "yes", c.answers.Err()
	}
}

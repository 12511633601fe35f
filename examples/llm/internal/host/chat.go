package host

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/casa-sdk/casa-go/casa/agent"
)

// MaxTurns bounds a loop whose model keeps calling tools.
const MaxTurns = 20

// These errors say why a loop gave up.
var (
	ErrCutShort   = errors.New("the model's reply was cut short or refused, so its calls were not run")
	ErrUnfinished = errors.New("the model did not finish")
)

// CheckStop returns [ErrCutShort] unless the model stopped for one of the normal reasons.
// A reply that was cut or refused can hold calls that look whole, and that the model did not mean.
func CheckStop[Reason ~string](reason Reason, normal ...Reason) error {
	if slices.Contains(normal, reason) {
		return nil
	}
	return fmt.Errorf("%w: its reason is %q", ErrCutShort, reason)
}

// Chat holds one request from the user, and the terminal at which they approve its calls.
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
	approved, err := c.approve(ctx, req)
	if err != nil {
		return agent.Output{}, err
	}
	if approved {
		return c.Tools.Approve(ctx, id)
	}
	return c.Tools.Decline(ctx, id)
}

// ApproveMessage asks the person about a message to the household.
// Each of its lines is quoted, so that the model cannot imitate the program's own prompt.
func (c *Chat) ApproveMessage(ctx context.Context, message string) (bool, error) {
	return c.ask(ctx, "Tell the household\n> "+strings.ReplaceAll(message, "\n", "\n> "))
}

func (c *Chat) approve(ctx context.Context, req agent.Request) (bool, error) {
	return c.ask(ctx, req.Summary)
}

// ask shows a card, and reports whether the person typed "y" or "yes". The end of the input is a denial.
func (c *Chat) ask(ctx context.Context, card string) (bool, error) {
	fmt.Fprintf(c.out, "\n%s\nAllow? [y/N] ", card)
	answered := make(chan bool, 1)
	go func() { answered <- c.answers.Scan() }() // Ctrl-C cannot interrupt a read, so the read runs apart.
	select {
	case <-ctx.Done():
		return false, ctx.Err()
	case <-answered:
		answer := strings.ToLower(strings.TrimSpace(c.answers.Text()))
		return answer == "y" || answer == "yes", c.answers.Err()
	}
}

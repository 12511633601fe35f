// Package host is what both agent loops share: a toolset that asks at the terminal.
package host

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/examples/internal/connect"
)

// MaxTurns bounds a loop whose model keeps calling tools.
const MaxTurns = 20

// Loop is a provider's agent loop. It runs until the model has dealt with the request.
type Loop func(ctx context.Context, tools *agent.Toolset, request string, out io.Writer) error

// Instructions returns the system prompt.
func Instructions() string {
	return "You keep the user's home record in Casa. Nothing there can be deleted, so look before you add. " +
		"It is now " + time.Now().Format("Monday 2006-01-02T15:04Z07:00") + "."
}

// Run gives args to loop as the user's request, and reads approvals from in.
func Run(ctx context.Context, loop Loop, keyVariable string, args []string, in io.Reader, out io.Writer) error {
	if os.Getenv(keyVariable) == "" {
		return fmt.Errorf("set %s to your key with the model's provider", keyVariable)
	}
	request := strings.Join(args, " ")
	if request == "" {
		request = "Water the front lawn for ten minutes."
	}
	conn, err := connect.Open(out)
	if err != nil {
		return err
	}
	defer conn.Close()

	answers := bufio.NewScanner(in)
	tools, err := agent.NewToolset(conn.Client, agent.WithApprover(func(_ context.Context, req agent.Request) (bool, error) {
		fmt.Fprintf(out, "\n%s\nAllow? [y/N] ", req.Summary)
		answers.Scan()
		answer := strings.ToLower(strings.TrimSpace(answers.Text()))
		return answer == "y" || answer == "yes", answers.Err()
	}))
	if err != nil {
		return err
	}
	return loop(ctx, tools, request, out)
}

// Say prints a model's text without the control characters that could redraw an approval prompt.
func Say(out io.Writer, text string) {
	fmt.Fprintln(out, strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text))
}

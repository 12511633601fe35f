package bulk

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/mattn/go-isatty"
)

// Keyboard returns what a person types, or nil if standard input is not a terminal. Tests replace it.
var Keyboard = func() io.Reader {
	fd := os.Stdin.Fd()
	if isatty.IsTerminal(fd) || isatty.IsCygwinTerminal(fd) {
		return os.Stdin
	}
	return nil
}

// ask returns nil only if a person approves.
func ask(ctx context.Context, question string) error {
	keyboard := Keyboard()
	if keyboard == nil {
		return errors.New("nothing was sent, as there is no terminal to ask on: " +
			"if the plan is right, run again with -yes")
	}
	// Standard error is visible even if the plan was redirected to a file.
	fmt.Fprint(os.Stderr, question, " [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(keyboard).ReadString('\n') // After an error the line has no newline.
		answers <- line
	}()
	select {
	case <-ctx.Done():
	case line := <-answers:
		word := strings.ToLower(strings.TrimSpace(line))
		pressedEnter := strings.HasSuffix(line, "\n")
		if pressedEnter && (word == "y" || word == "yes") {
			return nil
		}
	}
	return errors.New("nothing was sent, as the answer was not yes")
}

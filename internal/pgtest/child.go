package pgtest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	programVariable = "CASA_TEST_PROGRAM"
	inputVariable   = "CASA_TEST_INPUT"
)

var programs = map[string]func(input []byte) error{}

// Program is a function that a test can run in a process of its own. Its input travels as JSON.
type Program[Input any] struct{ name string }

// NewProgram registers run. Call it to initialise a package's variable, and call [Main] from TestMain.
func NewProgram[Input any](name string, run func(ctx context.Context, input Input, out io.Writer) error) Program[Input] {
	programs[name] = func(encoded []byte) error {
		var input Input
		if err := json.Unmarshal(encoded, &input); err != nil {
			return err
		}
		return run(context.Background(), input, os.Stdout)
	}
	return Program[Input]{name}
}

// Main runs the tests or, in a child process, its program.
func Main(m *testing.M) {
	name := os.Getenv(programVariable)
	if name == "" {
		os.Exit(m.Run())
	}
	if err := programs[name]([]byte(os.Getenv(inputVariable))); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// Child is a running program. It is killed when the test ends.
type Child struct {
	// Exited is closed when the process has ended.
	Exited chan struct{}

	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
	err            error
}

// Start runs the program in a copy of the test's own binary.
func (p Program[Input]) Start(t testing.TB, input Input) *Child {
	encoded, err := json.Marshal(input)
	require.NoError(t, err)
	self, err := os.Executable()
	require.NoError(t, err)
	c := &Child{Exited: make(chan struct{}), cmd: exec.Command(self)}
	c.cmd.Env = append(os.Environ(), programVariable+"="+p.name, inputVariable+"="+string(encoded))
	c.cmd.Stdout, c.cmd.Stderr = &c.stdout, &c.stderr
	require.NoError(t, c.cmd.Start())
	go func() {
		defer close(c.Exited)
		c.err = c.cmd.Wait()
	}()
	t.Cleanup(func() { c.Kill() })
	return c
}

// Output waits for the program, fails the test if it failed, and returns what it wrote.
func (c *Child) Output(t testing.TB) string {
	t.Helper()
	<-c.Exited
	require.NoError(t, c.err, c.stderr.String())
	return c.stdout.String()
}

// Kill ends the process with no chance to clean up, and returns what it had written.
func (c *Child) Kill() string {
	_ = c.cmd.Process.Kill() // it may have ended already
	<-c.Exited
	return c.stdout.String()
}

package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/casa-sdk/casa-go/examples/internal/connect"
)

const usage = `Usage: go run ./examples/minimal

Adds a task to a sandbox of its own. This is the program at the top of the README.`

// init handles -h and warns about keys that go unused. It is kept out of main, so that main.go can be copied as it is.
func init() {
	asksForHelp := func(arg string) bool { return slices.Contains([]string{"-h", "--h", "-help", "--help"}, arg) }
	if slices.ContainsFunc(os.Args[1:], asksForHelp) {
		fmt.Println(usage)
		os.Exit(0)
	}
	for _, variable := range []string{connect.RealKey, connect.SandboxKey} {
		if os.Getenv(variable) != "" {
			fmt.Fprintln(os.Stderr, variable+" is set, but this program always uses a sandbox of its own.")
		}
	}
}

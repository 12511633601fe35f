package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/casa-sdk/casa-go/examples/internal/connect"
	"github.com/casa-sdk/casa-go/examples/internal/localstore"
)

const usage = `Usage: casa-mcp [flags]

Serves Casa's tools to an MCP host, which starts it and talks to it over
standard input and output. For your own account, set CASA_KEY and give -real.
With neither, it serves a sandbox. docs/mcp.md says how to set up each host.`

type settings struct {
	account                connect.Account
	readOnly, hostApproves bool
	folder, store          string
	tools                  []string // Names or patterns. An empty list means all tools.
}

func readSettings(args []string, out io.Writer) (config settings, err error) {
	flags := connect.NewFlags(usage, out)
	useReal := flags.Real()
	flags.BoolVar(&config.readOnly, "read-only", false, "offer only the tools that write nothing")
	flags.BoolVar(&config.hostApproves, "host-approves", false,
		"show no forms, because the host asks its user before every call")
	flags.Func("files", "a `FOLDER` whose files the model may attach", pathInto(&config.folder))
	flags.Func("store", localstore.FlagUsage, pathInto(&config.store))
	const toolsUsage = "offer only these `NAMES`, with commas between them and * for any letters"
	flags.Func("tools", toolsUsage, func(list string) error {
		names := strings.Fields(strings.ReplaceAll(list, ",", " "))
		if len(names) == 0 {
			return errors.New("it names no tool")
		}
		config.tools = append(config.tools, names...)
		return nil
	})
	if err := flags.Parse(args, 0); err != nil {
		return config, err
	}
	if config.store != "" && !filepath.IsAbs(config.store) {
		return config, fmt.Errorf("-store %s is relative, so its writes would be forgotten "+
			"whenever the host starts in another folder: give its full path, or one that starts with ~", config.store)
	}
	config.account, err = connect.Choose(*useReal)
	if err != nil {
		return config, err
	}
	if config.account.IgnoresRealKey() {
		// A warning in the log would go unread, and the model would report writes that the real account never got.
		return config, errors.New("CASA_KEY is set, but -real is not: " +
			"add -real to use that account, or unset CASA_KEY to use a sandbox")
	}
	return config, nil
}

// pathInto returns a flag parser that stores a path.
// It expands a leading ~, because hosts start the server without a shell.
func pathInto(path *string) func(string) error {
	return func(value string) error {
		rest, found := strings.CutPrefix(value, "~")
		inHome := found && (rest == "" || os.IsPathSeparator(rest[0]))
		if !inHome {
			*path = value
			return nil
		}
		home, err := os.UserHomeDir()
		*path = filepath.Join(home, rest)
		return err
	}
}

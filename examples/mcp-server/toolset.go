package main

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"time"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casamcp"
)

// newToolset returns the tools that the settings ask for.
func newToolset(client *casa.Client, config settings, log io.Writer) (*agent.Toolset, error) {
	approval := agent.WithDeferredApproval()
	if config.hostApproves {
		approval = agent.WithoutApproval() // The server cannot see the host's approvals, so it reports none to Casa.
	}
	opts := []agent.Option{approval, agent.WithLocation(time.Local)}
	if config.readOnly {
		opts = append(opts, agent.WithReadOnly())
	}
	if config.folder != "" {
		if _, err := fs.Stat(folder(config.folder), "."); err != nil {
			fmt.Fprintln(log, "No files are on offer until the folder of -files can be read:", err)
		}
		opts = append(opts, agent.WithFiles(folder(config.folder)))
	}
	all, err := agent.NewToolset(client, opts...)
	if err != nil {
		return nil, err
	}
	names, err := matching(all.Tools(), config.tools)
	if err != nil {
		return nil, err
	}
	return agent.NewToolset(client, append(opts, agent.WithTools(names...))...)
}

// matching returns the names of the tools that match a pattern, or of all tools if there are no patterns.
func matching(tools []agent.Tool, patterns []string) (names []string, _ error) {
	if patterns == nil {
		patterns = []string{"*"}
	}
	for _, pattern := range patterns {
		before := len(names)
		for _, tool := range tools {
			if ok, _ := path.Match(pattern, tool.Name); ok { // A malformed pattern matches nothing.
				names = append(names, tool.Name)
			}
		}
		if len(names) == before && pattern != casamcp.InstructionsTool {
			return nil, fmt.Errorf("-tools: %q matches no tool on offer. docs/tools.md has their names. "+
				"The tools that store files need -files, and -read-only leaves out every write", pattern)
		}
	}
	return names, nil
}

// folder is a file system that opens its directory for each use, so its drive can be mounted while the server runs.
type folder string

func (f folder) Open(name string) (fs.File, error) {
	root, err := os.OpenRoot(string(f))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.FS().Open(name)
}

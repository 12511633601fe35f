package casamcp

import (
	"context"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/casa-sdk/casa-go/casa/agent"
)

// InstructionsTool is the name of the tool that returns the complete instructions, with today's date.
// The model needs it because some hosts never show it a server's instructions, and because the instructions
// that a host gets when it connects are limited to 2,048 bytes.
const InstructionsTool = "read_instructions"

const (
	maxInstructions = 2048 // Claude Code cuts longer instructions.
	closingLine     = "Call " + InstructionsTool +
		" for the rest, before you attach a file, or if this session began on an earlier day."
)

var instructionsTool = agent.Tool{
	Name: InstructionsTool, Title: "Read the instructions", ReadOnly: true,
	InputSchema: []byte(`{"type":"object","properties":{}}`),
	Description: "Get today's date, the user's time zone and default home, " +
		"the names of the files that can be attached, and the rules for Casa's tools. " +
		"Call it before the other tools, unless you already have these for today.",
}

// addInstructions adds [InstructionsTool], and puts a shortened copy of the instructions into the handshake.
// The text is built again each time, because it contains the date.
func addInstructions(server *mcp.Server, custom string, tools *agent.Toolset) {
	readInstructions := func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return result(agent.Output{Text: custom + tools.Instructions()}), nil
	}
	server.AddTool(definition(instructionsTool), readInstructions)

	short := func() string {
		all := linesThatFit(custom, maxInstructions/2) + tools.Instructions() + "\n"
		return linesThatFit(all, maxInstructions-len(closingLine)) + closingLine
	}
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			res, err := next(ctx, method, req)
			if err != nil {
				return res, err
			}
			switch res := res.(type) {
			case *mcp.InitializeResult:
				res.Instructions = short()
			case *mcp.DiscoverResult:
				res.Instructions = short()
			}
			return res, nil
		}
	})
}

// linesThatFit shortens text to room bytes. It drops whole lines, so that no rule or file name is cut in two.
func linesThatFit(text string, room int) (kept string) {
	for line := range strings.Lines(text) {
		if len(kept)+len(line) <= room {
			kept += line
		}
	}
	return kept
}

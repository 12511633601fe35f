package nosso

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/casa-sdk/casa-go/internal/toolcall"
)

const (
	weekTool      = "week"
	questionsTool = "questions"
	listTool      = "list"
	tellTool      = "tell"

	// toolsList is the MCP method that lists the tools. Errors and observers show it in place of a tool's name.
	toolsList = "tools/list"
	// maxPages limits the pages of a listing of the tools, in case the server keeps returning a next cursor.
	maxPages = 100
)

var toolNames = []string{weekTool, questionsTool, listTool, tellTool}

// Tool is a tool's definition for a model, as the server gives it.
type Tool struct {
	Name        string
	Title       string // a name to show to a person; empty if the server has none
	Description string
	InputSchema json.RawMessage // a JSON Schema object; tell's has only text and context
	ReadOnly    bool

	argNames []string
}

// SchemaMap returns InputSchema decoded, for a library that wants a map. The caller may change the map.
func (t Tool) SchemaMap() map[string]any { return toolcall.SchemaMap(t.InputSchema) }

// listTools returns the definitions of the known tools, by name. It returns them
// as a tool's result, so that a listing is retried and redacted like any other read.
func listTools(ctx context.Context, s *mcp.ClientSession) (*mcp.CallToolResult, error) {
	known := map[string]*mcp.Tool{}
	cursor := ""
	for range maxPages {
		page, err := s.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
		if err != nil {
			return nil, err
		}
		for _, tool := range page.Tools {
			if slices.Contains(toolNames, tool.Name) {
				known[tool.Name] = tool
			}
		}
		if page.NextCursor == "" {
			return &mcp.CallToolResult{StructuredContent: known}, nil
		}
		cursor = page.NextCursor
	}
	return nil, fmt.Errorf("the list of tools has more than %d pages", maxPages)
}

// definitions asks the server for its tools, and returns the known ones as a model should see them.
func (c *Client) definitions(ctx context.Context) ([]Tool, error) {
	res, err := c.newCall(toolsList).run(ctx, nil, nil)
	if err != nil {
		return nil, err
	}
	var listed map[string]struct {
		Title, Description string
		InputSchema        map[string]any
	}
	if err := json.Unmarshal(res.Raw, &listed); err != nil {
		return nil, &CallError{Tool: toolsList, Err: fmt.Errorf("a tool's schema is not an object: %w", err)}
	}

	var tools []Tool
	for _, name := range toolNames {
		definition := listed[name]
		if definition.InputSchema == nil {
			continue
		}
		if name == tellTool {
			definition.Description = withoutFilledInArgs(definition.Description)
			// The toolset fills in clientMessageId and at. An approver is shown only text and context, so the model
			// is offered no other argument.
			definition.InputSchema = keepProperties(definition.InputSchema, "text", "context")
			definition.InputSchema["required"] = []string{"text"}
		}
		schema, _ := json.Marshal(definition.InputSchema) // It was decoded from JSON, so it encodes.
		tools = append(tools, Tool{
			Name:        name,
			Title:       definition.Title,
			Description: definition.Description,
			InputSchema: schema,
			ReadOnly:    name != tellTool,
			argNames:    slices.Sorted(maps.Keys(propertiesOf(definition.InputSchema))),
		})
	}
	if tools == nil {
		err := errors.New("the server has none of O nosso app's tools: check the endpoint")
		return nil, &CallError{Tool: toolsList, Err: err}
	}
	return tools, nil
}

var sentencePattern = regexp.MustCompile(`.+?(?:[.!?] +|\n|$)`)

// withoutFilledInArgs removes the sentences about clientMessageId and at from
// tell's description, since the toolset supplies those arguments itself.
func withoutFilledInArgs(description string) string {
	kept := sentencePattern.ReplaceAllStringFunc(description, func(sentence string) string {
		if strings.Contains(sentence, "clientMessageId") || strings.Contains(sentence, "`at`") {
			return ""
		}
		return sentence
	})
	return strings.TrimSpace(kept)
}

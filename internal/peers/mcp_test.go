package peers

import (
	"context"
	"io"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casamcp"
	"github.com/casa-sdk/casa-go/casa/casatest"
	"github.com/casa-sdk/casa-go/nosso"
)

// user gives every form the same answer.
type user mcp.ElicitationResponse

func (u *user) Elicit(context.Context, mcp.ElicitationRequest) (*mcp.ElicitationResult, error) {
	return &mcp.ElicitationResult{ElicitationResponse: mcp.ElicitationResponse(*u)}, nil
}

func TestCasamcpWithAnotherLibrarysClient(t *testing.T) {
	approves := &user{Action: "accept", Content: map[string]any{"approve": true}}
	answers := map[string]*user{
		"Watering Lawn":                    approves,
		"declined":                         {Action: "decline"},
		"dismissed":                        {Action: "cancel"},
		"without its box ticked":           {Action: "accept", Content: map[string]any{"approve": false}},
		"neither an approval nor a denial": {Action: "accept", Content: map[string]any{}},
		"cannot ask":                       nil,
	}
	protocols := []string{mcp.ProtocolVersion20260728, mcp.ProtocolVersion20251125, mcp.ProtocolVersion20250618}
	for _, protocol := range protocols {
		for want, answer := range answers {
			t.Run(protocol+"/"+want, func(t *testing.T) {
				srv := casatest.NewServer()
				defer srv.Close()
				srv.AddZone("", "Lawn")
				tools, err := agent.NewToolset(srv.Client(), agent.WithDeferredApproval())
				require.NoError(t, err)
				serverIn, clientOut := io.Pipe()
				clientIn, serverOut := io.Pipe()
				serverEnd := &sdk.IOTransport{Reader: serverIn, Writer: serverOut}
				_, err = casamcp.NewServer(tools).Connect(t.Context(), serverEnd, nil)
				require.NoError(t, err)

				opts := []client.ClientOption{client.WithProtocolVersion(protocol)}
				if answer != nil {
					opts = append(opts, client.WithElicitationHandler(answer))
				}
				c := client.NewClient(transport.NewIO(clientIn, clientOut, io.NopCloser(strings.NewReader(""))), opts...)
				defer c.Close()
				require.NoError(t, c.Start(t.Context()))
				_, err = c.Initialize(t.Context(), mcp.InitializeRequest{
					Params: mcp.InitializeParams{ProtocolVersion: protocol},
				})
				require.NoError(t, err)
				require.Equal(t, protocol, c.ProtocolVersion())

				listed, err := c.ListTools(t.Context(), mcp.ListToolsRequest{})
				require.NoError(t, err)
				assert.Len(t, listed.Tools, len(tools.Tools())+1, "with read_instructions")
				res, err := c.CallTool(t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{
					Name: "run_irrigation_zone", Arguments: map[string]any{"zone": "Lawn", "minutes": 5},
				}})
				require.NoError(t, err)
				assert.Contains(t, mcp.GetTextFromContent(res.Content[0]), want)
				assert.Equal(t, answer == approves, len(srv.Calls()) == 1)
			})
		}
	}
}

func TestNossoWithAnotherLibrarysServer(t *testing.T) {
	for name, opt := range map[string]server.StreamableHTTPOption{
		"stateful":  server.WithStateful(true),
		"stateless": server.WithStateLess(true),
	} {
		t.Run(name, func(t *testing.T) {
			house := server.NewMCPServer("house", "1")
			tell := func(_ context.Context, req mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return mcp.NewToolResultJSON(map[string]any{
					"turnId": req.GetString("clientMessageId", ""), "reply": int64(9007199254740993),
				})
			}
			house.AddTool(mcp.NewTool("tell"), tell)
			house.AddTool(mcp.NewTool("list"), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return mcp.NewToolResultError("try another place"), nil
			})
			srv := httptest.NewServer(server.NewStreamableHTTPServer(house, opt))
			defer srv.Close()
			c, err := nosso.NewClient(srv.URL, key)
			require.NoError(t, err)
			defer c.Close()

			_, err = c.Week(t.Context(), nosso.WeekArgs{})
			require.Error(t, err, "this server has no such tool")

			told, err := c.Tell(t.Context(), nosso.TellArgs{Text: "olá"})
			require.NoError(t, err)
			assert.JSONEq(t, `"`+told.Sent.ClientMessageID+`"`, string(told.TurnID.Raw))
			assert.Equal(t, "9007199254740993", string(told.Reply))

			list, err := c.List(t.Context(), nosso.ListArgs{})
			require.NoError(t, err)
			require.ErrorContains(t, list.Err(), "try another place")
		})
	}
}

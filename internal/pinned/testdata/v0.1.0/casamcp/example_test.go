package casamcp_test

import (
	"context"
	"log"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casamcp"
)

func ExampleNewServer() {
	ctx := context.Background()
	client, err := casa.NewClient(os.Getenv("CASA_KEY"))
	if err != nil {
		log.Fatal(err)
	}
	tools, err := agent.NewToolset(client, agent.WithDeferredApproval())
	if err != nil {
		log.Fatal(err)
	}
	if err := casamcp.NewServer(tools).Run(ctx, &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}

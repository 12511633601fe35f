package casamcp_test

import (
	"context"
	"crypto/subtle"
	"database/sql"
	"errors"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casamcp"
	"github.com/casa-sdk/casa-go/casa/casasql"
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
	err = casamcp.NewServer(tools).Run(ctx, &mcp.StdioTransport{})
	// Wait lets the client finish what it still has to store.
	if err := errors.Join(err, client.Wait(context.WithoutCancel(ctx))); err != nil {
		log.Fatal(err)
	}
}

// Any replica can take the answer to a form that another one sent.
func ExampleNewHandler() {
	ctx := context.Background()
	db, err := sql.Open("pgx", os.Getenv("DATABASE_URL")) // import the driver in your program
	if err != nil {
		log.Fatal(err)
	}
	store, err := casasql.New(ctx, db)
	if err != nil {
		log.Fatal(err)
	}
	client, err := casa.NewClient(os.Getenv("CASA_KEY"), casa.WithStore(store, "family-17"))
	if err != nil {
		log.Fatal(err)
	}
	tools, err := agent.NewToolset(client, agent.WithDeferredApproval())
	if err != nil {
		log.Fatal(err)
	}
	server := casamcp.NewServer(tools)
	token := []byte(os.Getenv("MCP_TOKEN")) // a long random secret, which the host sends as its bearer token
	verify := func(_ context.Context, sent string, _ *http.Request) (*auth.TokenInfo, error) {
		if subtle.ConstantTimeCompare([]byte(sent), token) != 1 {
			return nil, auth.ErrInvalidToken
		}
		return &auth.TokenInfo{Expiration: time.Now().Add(time.Minute)}, nil
	}
	handler, err := casamcp.NewHandler(func(*http.Request) *mcp.Server { return server }, verify, nil)
	if err != nil {
		log.Fatal(err)
	}
	http.Handle("/mcp", handler)
}

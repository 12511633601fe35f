package agenttest

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casamcp"
	"github.com/casa-sdk/casa-go/internal/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

type replicaConfig struct {
	Database     pgtest.Database
	CasaURL, Key string
	TestURL      string // takes /ready with the replica's address, and /sending before each call to Casa
	Receipt      string // the content of the attachment receipt.txt, if there is one
}

// outcome is what a model or a button's handler learns.
type outcome struct {
	Text    string
	IsError bool
	Card    string // what a click must bring, if the call awaits a person
}

var replicaProgram = pgtest.NewProgram("agent replica", func(ctx context.Context, c replicaConfig, _ io.Writer) error {
	tools, err := c.toolset(ctx)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	if err := c.tell("/ready", listener.Addr().String()); err != nil {
		return err
	}
	return http.Serve(listener, routes(tools))
})

func (c replicaConfig) tell(path, body string) error {
	resp, err := http.Post(c.TestURL+path, "text/plain", strings.NewReader(body))
	if err != nil {
		return err
	}
	return resp.Body.Close()
}

func (c replicaConfig) toolset(ctx context.Context) (*agent.Toolset, error) {
	store, err := c.Database.ChildStore(ctx)
	if err != nil {
		return nil, err
	}
	client, err := casa.NewClient(c.Key, casa.WithBaseURL(c.CasaURL), casa.WithStore(store, "family"), casa.WithoutRateLimit(),
		casa.WithObserver(casa.Observer{Begin: func(ctx context.Context, _ casa.CallEvent) context.Context {
			if err := c.tell("/sending", ""); err != nil {
				panic(err)
			}
			return ctx
		}}))
	if err != nil {
		return nil, err
	}
	var files []casa.Attachment
	if c.Receipt != "" {
		receipt, err := casa.BytesAttachment("receipt.txt", []byte(c.Receipt))
		if err != nil {
			return nil, err
		}
		files = append(files, receipt)
	}
	return agent.NewToolset(client, agent.WithDeferredApproval(), agent.WithAttachments(files...))
}

func routes(tools *agent.Toolset) http.Handler {
	mux, server := http.NewServeMux(), casamcp.NewServer(tools)
	mux.Handle(
		"/mcp",
		mcp.NewStreamableHTTPHandler(
			func(*http.Request) *mcp.Server { return server },
			&mcp.StreamableHTTPOptions{Stateless: true},
		),
	)
	handle := func(pattern string, act func(*http.Request) (agent.Output, error)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			out, err := act(r)
			if err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
				return
			}
			answer := outcome{Text: out.Text, IsError: out.IsError}
			if out.Pending != nil {
				answer.Card = out.Pending.ID
			}
			_ = json.NewEncoder(w).Encode(answer)
		})
	}
	handle("POST /call/{tool}", func(r *http.Request) (agent.Output, error) {
		args, err := io.ReadAll(r.Body)
		if err != nil {
			return agent.Output{}, err
		}
		return tools.Call(r.Context(), r.PathValue("tool"), args)
	})
	handle(
		"POST /approve/{id}",
		func(r *http.Request) (agent.Output, error) { return tools.Approve(r.Context(), r.PathValue("id")) },
	)
	handle(
		"POST /decline/{id}",
		func(r *http.Request) (agent.Output, error) { return tools.Decline(r.Context(), r.PathValue("id")) },
	)
	return mux
}

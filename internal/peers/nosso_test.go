package peers

import (
	"net/http"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/nosso"
	"github.com/casa-sdk/casa-go/nosso/nossotest"
)

type bearer struct {
	http.RoundTripper
	token string
}

func (t bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+t.token)
	return t.RoundTripper.RoundTrip(r)
}

// BenchmarkNosso compares the nosso client with a bare session of the MCP SDK.
func BenchmarkNosso(b *testing.B) {
	for _, kind := range []struct {
		name string
		opts []nossotest.Option
	}{
		{"stateful-sse", nil},
		{"stateless-json", []nossotest.Option{nossotest.WithStateless(), nossotest.WithJSONReplies()}},
	} {
		b.Run(kind.name, func(b *testing.B) {
			srv := nossotest.NewServer(kind.opts...)
			defer srv.Close()
			client := srv.Client()
			bareTransport := &mcp.StreamableClientTransport{
				Endpoint:             srv.URL,
				HTTPClient:           &http.Client{Transport: bearer{srv.HTTPClient().Transport, srv.Token}},
				DisableStandaloneSSE: true,
			}
			bare, err := mcp.NewClient(&mcp.Implementation{Name: "bare"}, nil).Connect(b.Context(), bareTransport, nil)
			require.NoError(b, err)
			defer bare.Close()
			race(b, 100, 1, []entrant{
				{"nosso", func() error {
					_, err := client.Week(b.Context(), nosso.WeekArgs{})
					return err
				}},
				{"bare", func() error {
					_, err := bare.CallTool(b.Context(), &mcp.CallToolParams{Name: "week"})
					return err
				}},
			})
		})
	}
}

package send_test

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
	"github.com/casa-sdk/casa-go/casa/internal/send"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// fixedResponse answers every request in the same way.
type fixedResponse struct {
	status int
	body   string
}

func (f fixedResponse) RoundTrip(req *http.Request) (*http.Response, error) {
	_, err := io.Copy(io.Discard, req.Body)
	return &http.Response{StatusCode: f.status, Body: io.NopCloser(strings.NewReader(f.body))}, err
}

func TestEachResponseHasItsOutcome(t *testing.T) {
	write, read := spec.Lookup("create_task"), spec.Lookup("list_tasks")
	for _, c := range []struct {
		tool     *spec.Tool
		response fixedResponse
		want     ledger.State
	}{
		{write, fixedResponse{200, `{"ok":true}`}, ledger.Done},
		{write, fixedResponse{200, `{"ok":false}`}, ledger.Refused},
		{write, fixedResponse{200, `{"ok":"yes"}`}, ledger.InDoubt},
		{write, fixedResponse{202, `{"ok":true}`}, ledger.InDoubt},
		{write, fixedResponse{403, ``}, ledger.NotSent},
		{write, fixedResponse{503, ``}, ledger.InDoubt},
		{read, fixedResponse{503, ``}, ledger.NotSent},
		{spec.Suggest, fixedResponse{200, `{"recorded":false}`}, ledger.Done},
		{spec.Suggest, fixedResponse{200, `{"ok":false,"recorded":true}`}, ledger.Done},
		{spec.Suggest, fixedResponse{200, `{"ok":false}`}, ledger.Refused},
		{spec.Suggest, fixedResponse{200, `{"ok":true}`}, ledger.InDoubt},
	} {
		key, err := transport.ParseSecret("casa_test_key")
		require.NoError(t, err)
		client, err := transport.New(key, transport.Config{HTTPClient: &http.Client{Transport: c.response}})
		require.NoError(t, err)
		req := &pipeline.Request{Tool: c.tool, Request: transport.Request{
			Method:      http.MethodPost,
			URL:         &url.URL{Scheme: "http", Host: "127.0.0.1:0"},
			Queues:      []*transport.Queue{{}},
			StatusError: func(status transport.Status) error { return fmt.Errorf("status %d", status.Code) },
		}}
		req.SetBody([]byte("{}"))

		reply := send.Through(client)(t.Context(), req)
		assert.Equal(t, c.want, reply.State, "%s: %v", c.tool.Name, c.response)
		assert.Equal(t, c.want == ledger.Done || c.want == ledger.Refused, reply.Err == nil)
	}
}

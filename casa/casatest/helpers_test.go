package casatest_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

// account drives a sandbox with arguments in JSON.
type account struct {
	*casatest.Server
	t      *testing.T
	client *casa.Client
}

func open(t *testing.T, opts ...casatest.Option) account {
	srv := casatest.NewServer(append(opts, casatest.WithInMemory())...)
	t.Cleanup(srv.Close)
	return account{srv, t, srv.Client()}
}

func (a account) call(tool, args string, opts ...casa.CallOption) *casa.Result {
	a.t.Helper()
	res, err := a.client.Call(a.t.Context(), tool, json.RawMessage(args), opts...)
	require.NoError(a.t, err, tool)
	return res
}

// do returns the text of a call that must work.
func (a account) do(tool, format string, args ...any) string {
	a.t.Helper()
	res := a.call(tool, fmt.Sprintf(format, args...))
	require.NoError(a.t, res.Err())
	return res.Text
}

func (a account) create(tool, format string, args ...any) string {
	a.t.Helper()
	id, err := a.call(tool, fmt.Sprintf(format, args...)).CreatedID()
	require.NoError(a.t, err)
	return id
}

func (a account) refuses(tool, format string, args ...any) string {
	a.t.Helper()
	res := a.call(tool, fmt.Sprintf(format, args...))
	require.False(a.t, res.OK, res.Text)
	return res.Text
}

func (a account) file(name, content string) casa.CallOption {
	file, err := casa.BytesAttachment(name, []byte(content))
	require.NoError(a.t, err)
	return casa.WithAttachments(file)
}

// send makes a request without the client and its checks: a POST, or a GET if there is no body.
func send(t *testing.T, srv *casatest.Server, key, path, body string) (status int, answer string) {
	t.Helper()
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	req, err := http.NewRequestWithContext(t.Context(), method, srv.URL+"/api/agent/external/"+path,
		strings.NewReader(body))
	require.NoError(t, err)
	req.Header.Set("Authorization", "Bearer "+key)
	resp, err := srv.HTTPClient().Do(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	return resp.StatusCode, string(data)
}

package peers

import (
	"crypto/tls"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/internal/peers/testnet"
)

// job is one expense with these files, to be recorded again and again.
type job struct {
	url   string
	http  *http.Client // nil for each client's default
	paths []string
}

// by makes a client, and returns a function that has it do the job once.
func (j job) by(tb testing.TB, p peer) func() error {
	send := p.connect(tb, j.url, j.http)
	return func() error { return send(tb.Context(), call{createExpense, "run-42", j.paths}) }
}

// serve starts a server that passes each request to read, and responds with ok:true.
// With TLS it offers HTTP/2 and HTTP/1.1.
func serve(tb testing.TB, withTLS bool, read func(*http.Request) error) job {
	srv := httptest.NewUnstartedServer(testnet.Accept(read))
	tb.Cleanup(srv.Close)
	if !withTLS {
		srv.Start()
		return job{url: srv.URL}
	}
	certificate, err := tls.LoadX509KeyPair(testnet.CertificateFile(), testnet.CertificateFile())
	require.NoError(tb, err)
	srv.EnableHTTP2 = true
	srv.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}}
	srv.StartTLS()
	return job{url: srv.URL}
}

func discard(r *http.Request) error {
	_, err := io.Copy(io.Discard, r.Body)
	return err
}

// The comparison is fair only if all clients do the same work.
func TestEveryClientSendsTheSameCall(t *testing.T) {
	bodies := make(chan string, 1)
	expenseJob := serve(t, false, func(r *http.Request) error {
		body, err := io.ReadAll(r.Body)
		bodies <- string(body)
		return err
	})
	expenseJob.paths = pdfs(t, 2, 1000)
	require.NoError(t, expenseJob.by(t, unpaced)())
	ours := <-bodies
	for _, p := range append([]peer{floor}, allPeers...) {
		require.NoError(t, expenseJob.by(t, p)(), p.name)
		assert.JSONEq(t, ours, <-bodies, p.name)
	}
}

// BenchmarkLoopback shows what each client costs in time and memory when the network costs nothing.
func BenchmarkLoopback(b *testing.B) {
	for _, size := range []struct {
		name                          string
		files, bytes, calls, parallel int
	}{
		{"nofile", 0, 0, 500, 1},
		{"1KB", 1, 1000, 300, 1},
		{"2.3MB", 1, 2_300_000, 10, 1},
		{"5x10MiB", 5, casa.MaxAttachmentBytes, 3, 1},
		{"20x2.3MB", 1, 2_300_000, 3, 20},
	} {
		b.Run(size.name, func(b *testing.B) {
			expenseJob := serve(b, true, discard)
			expenseJob.paths = pdfs(b, size.files, size.bytes)
			var entrants []entrant
			for _, p := range append([]peer{unpaced, floor}, allPeers...) {
				entrants = append(entrants, entrant{p.name, expenseJob.by(b, p)})
			}
			race(b, size.calls, size.parallel, entrants)
		})
	}
}

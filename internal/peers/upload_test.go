package peers

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
)

const answer = `{"ok":true,"tool":"create_expense","result":"Recorded $240.50 for Boiler service in Maple House.",` +
	`"created":{"entityType":"expense","id":"5b0c7c1e-7a4d-4e3b-9c1a-5d6e7f8a9b0c","homeId":"h1","name":"Boiler service"},"correlationId":"run-42"}`

// serve starts a server that copies each request's body to sink and says ok.
func serve(tb testing.TB, http2 bool, sink func(io.Reader)) job {
	srv := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sink(r.Body)
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, answer)
	}))
	tb.Cleanup(srv.Close)
	if srv.EnableHTTP2 = http2; http2 {
		srv.StartTLS()
		return job{url: srv.URL, http: srv.Client()}
	}
	srv.Start()
	return job{url: srv.URL}
}

func discard(body io.Reader) { _, _ = io.Copy(io.Discard, body) }

func pdfs(tb testing.TB, count, size int) (paths []string) {
	noise := rand.NewChaCha8([32]byte{})
	for i := range count {
		data := make([]byte, size)
		_, _ = noise.Read(data)
		copy(data, "%PDF-1.7\n")
		paths = append(paths, filepath.Join(tb.TempDir(), fmt.Sprintf("scan-%d.pdf", i)))
		require.NoError(tb, os.WriteFile(paths[i], data, 0o600))
	}
	return paths
}

// The comparison is fair only if they all do the same work.
func TestEveryClientSendsTheSameCall(t *testing.T) {
	bodies := make(chan []byte, len(clients))
	j := serve(t, true, func(r io.Reader) {
		body, _ := io.ReadAll(r)
		bodies <- body
	})
	j.paths = pdfs(t, 2, 1000)
	require.NoError(t, clients[0].make(t, j)())
	ours := <-bodies
	for _, c := range clients[1:] {
		require.NoError(t, c.make(t, j)(), c.name)
		assert.JSONEq(t, string(ours), string(<-bodies), c.name)
	}
}

func BenchmarkCall(b *testing.B) {
	for _, protocol := range []string{"http1", "http2"} {
		for _, size := range []struct {
			name                          string
			files, bytes, calls, parallel int
		}{
			{"nofile", 0, 0, 500, 1},
			{"1KB", 1, 1000, 300, 1},
			{"150KB", 1, 150_000, 100, 1},
			{"2.3MB", 1, 2_300_000, 10, 1},
			{"5x10MB", 5, casa.MaxAttachmentBytes, 3, 1},
			{"20x2.3MB", 1, 2_300_000, 3, 20},
		} {
			b.Run(protocol+"/"+size.name, func(b *testing.B) {
				j := serve(b, protocol == "http2", discard)
				j.paths = pdfs(b, size.files, size.bytes)
				var entrants []entrant
				for _, c := range clients {
					entrants = append(entrants, entrant{c.name, c.make(b, j)})
				}
				race(b, size.calls, size.parallel, entrants)
			})
		}
	}
}

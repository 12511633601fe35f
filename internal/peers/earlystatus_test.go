package peers

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/casa-sdk/casa-go/casa"
)

// BenchmarkEarlyStatus counts how often a 401 is lost when an HTTP/1.1 server sends it and closes without reading an upload.
func BenchmarkEarlyStatus(b *testing.B) {
	for _, server := range [][2]string{{"announced", "Connection: close\r\n"}, {"unannounced", ""}} {
		srv := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if conn, _, err := http.NewResponseController(w).Hijack(); assert.NoError(b, err) {
				_, _ = io.WriteString(conn, "HTTP/1.1 401 Unauthorized\r\n"+server[1]+"Content-Length: 0\r\n\r\n")
				_ = conn.Close()
			}
		}))
		b.Cleanup(srv.Close)
		// A transport without ExpectContinueTimeout sends the body unasked.
		for name, hc := range map[string]*http.Client{"default": nil, "unasked": {Transport: &http.Transport{}}} {
			b.Run(server[0]+"/"+name, func(b *testing.B) {
				send := viaCasa(b, job{srv.URL, hc, pdfs(b, 1, casa.MaxAttachmentBytes)}, casa.WithoutRateLimit())
				trials, lost := 0.0, 0.0
				for b.Loop() {
					for range 100 {
						if trials++; !errors.Is(send(), casa.ErrUnauthorized) {
							lost++
						}
					}
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(100*lost/trials, "%lost")
			})
		}
	}
}

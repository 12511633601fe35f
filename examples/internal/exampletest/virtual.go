package exampletest

import (
	"net/http"
	"testing"
	"testing/synctest"

	"github.com/casa-sdk/casa-go/casa/casatest"
)

// OnVirtualTime runs test with the example pointed at a sandbox in memory, so
// that the client's pacing takes no real time. Such tests cannot run in parallel.
func OnVirtualTime(t *testing.T, test func(*testing.T, *casatest.Server), opts ...casatest.Option) {
	synctest.Test(t, func(t *testing.T) {
		srv := Sandbox(t, append(opts, casatest.WithInMemory())...)
		// The example builds its own client, which can reach a server in memory only through http.DefaultTransport.
		network := http.DefaultTransport
		t.Cleanup(func() { http.DefaultTransport = network })
		http.DefaultTransport = struct{ http.RoundTripper }{srv.HTTPClient().Transport}
		test(t, srv)
	})
}

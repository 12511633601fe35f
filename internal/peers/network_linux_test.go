package peers

import (
	"flag"
	"sync"
	"testing"
	"time"

	"github.com/casa-sdk/casa-go/internal/peers/testnet"
)

var (
	throughProxies = flag.Bool("proxies", false, "run the tests that go through nginx and HAProxy")
	scale          = flag.Int("scale", 30, "how many times as fast the clock runs on slow links; 1 is real time")
)

var (
	nginx   = testnet.Config{Program: testnet.Nginx}
	nginx1  = testnet.Config{Program: testnet.Nginx, HTTP1: true}
	haproxy = testnet.Config{Program: testnet.HAProxy}

	fibre = testnet.Line{Rate: 100 * testnet.Mbps, RoundTrip: 50 * time.Millisecond, Buffer: 50 * time.Millisecond}
	dsl   = slowLine(1 * testnet.Mbps)
)

func slowLine(rate int) testnet.Line {
	return testnet.Line{Rate: rate, RoundTrip: 50 * time.Millisecond, Buffer: 250 * time.Millisecond}
}

// network is one client's own link, proxy and backend.
type network struct {
	link    *testnet.Link
	proxy   *testnet.Proxy
	backend *testnet.Backend
	send    sender
}

func newNetwork(tb testing.TB, p peer, line testnet.Line, config testnet.Config) network {
	backend := testnet.NewBackend(tb)
	proxy := testnet.NewProxy(tb, config, backend.Addr)
	link := testnet.NewLink(tb, line, proxy.Addr)
	return network{link, proxy, backend, p.connect(tb, link.URL, nil)}
}

// besidePeers runs a case for the SDK, net/http and openai-go at once. Only the SDK has to pass it.
func besidePeers(t *testing.T, name string, sdk peer, run func(*testing.T, peer)) {
	if !*throughProxies {
		t.Skip("run with -proxies, as .ci/proxies does")
	}
	t.Run(name, func(t *testing.T) {
		var all sync.WaitGroup // t.Parallel would run no more at once than there are cores
		for _, p := range []peer{sdk, netHTTP, openAI} {
			all.Go(func() { t.Run(p.name, func(t *testing.T) { run(t, p) }) })
		}
		all.Wait()
	})
}

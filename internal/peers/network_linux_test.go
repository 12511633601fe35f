package peers

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/casa-sdk/casa-go/casa"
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

// tally collects what a client said of its calls.
type tally struct {
	mu      sync.Mutex
	results map[string]error // by correlation ID
}

func (t *tally) send(ctx context.Context, send sender, c call) {
	err := send(ctx, c)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.results == nil {
		t.results = map[string]error{}
	}
	t.results[c.id] = err
}

// outcome sets what a client said beside what was stored.
type outcome struct {
	calls, stored, twice, failed int
	misreported                  int   // said to be done and not stored, or stored and said not to be
	example                      error // one of the failures
}

func (t *tally) against(records []testnet.Record) outcome {
	copies := map[string]int{}
	for _, r := range records {
		copies[r.ID]++
	}
	o := outcome{calls: len(t.results)}
	for id, err := range t.results {
		stored := copies[id] > 0
		if stored {
			o.stored++
		}
		if copies[id] > 1 {
			o.twice++
		}
		if err != nil {
			o.failed, o.example = o.failed+1, err
		}
		if stored != (err == nil) && !errors.Is(err, casa.ErrOutcomeUnknown) {
			o.misreported++
		}
	}
	return o
}

func (o outcome) String() string {
	text := fmt.Sprintf("%d of %d stored, %d twice, %d failed", o.stored, o.calls, o.twice, o.failed)
	if o.example != nil {
		text += fmt.Sprintf(" (%v)", o.example)
	}
	return text
}

func (o outcome) assertEachStoredOnce(t *testing.T) {
	t.Helper()
	assert.Equal(t, outcome{calls: o.calls, stored: o.calls}, o)
}

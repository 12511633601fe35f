package peers

import (
	"context"
	"fmt"
	"hash/crc32"
	"net/http"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/internal/peers/testnet"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// scaledSDK has the default options, on the faster clock. Its timers for pings,
// handshakes and 100 Continue have no option, so only -scale 1 tests those.
func scaledSDK() peer {
	if *scale == 1 {
		return sdkWith()
	}
	return sdkWith(
		casa.WithTimeout(scaled(2*time.Minute)),
		casa.WithRateLimit(spec.CallsPerMinute, scaled(time.Minute)),
	)
}

// clientPerCall models a program with a client for each household.
// The uploads of different clients do not wait for each other.
func clientPerCall(p peer) peer {
	return peer{p.name, func(tb testing.TB, url string, hc *http.Client) sender {
		return func(ctx context.Context, c call) error { return p.connect(tb, url, hc)(ctx, c) }
	}}
}

func scaled(d time.Duration) time.Duration { return d / time.Duration(*scale) }

// upload sends one file that many times at once.
func (n network) upload(ctx context.Context, count int, paths []string) outcome {
	var results tally
	var all sync.WaitGroup
	for i := range count {
		all.Go(func() { results.send(ctx, n.send, call{createExpense, fmt.Sprint("upload-", i), paths}) })
	}
	all.Wait()
	return results.against(n.backend.Records())
}

func (n network) assertFilesWhole(t *testing.T, path string) {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	for _, r := range n.backend.Records() {
		assert.Equal(t, crc32.ChecksumIEEE(data), r.Files, r.ID)
	}
}

func TestProxiedUploadsOnASlowLink(t *testing.T) {
	// A VPN or a mobile modem can queue half a megabyte, and an HTTP/2 ping waits behind it.
	longQueue := testnet.Line{Rate: 12 * testnet.KBps, RoundTrip: dsl.RoundTrip, Buffer: 45 * time.Second}
	for _, tc := range []struct {
		name         string
		count, bytes int
		line         testnet.Line
		proxy        testnet.Config
		sdk          peer
	}{
		{"20x2MB-1Mbps-http2", 20, 2_000_000, dsl, nginx, scaledSDK()},
		{"20x2MB-1Mbps-20clients", 20, 2_000_000, dsl, nginx, clientPerCall(scaledSDK())},
		{"60x150KB-0.5Mbps-http2", 60, 150_000, slowLine(testnet.Mbps / 2), nginx, scaledSDK()},
		{"60x150KB-0.5Mbps-60clients", 60, 150_000, slowLine(testnet.Mbps / 2), nginx, clientPerCall(scaledSDK())},
		{"60x150KB-0.5Mbps-http1", 60, 150_000, slowLine(testnet.Mbps / 2), nginx1, scaledSDK()},
		{"12x150KB-12KBps-http2", 12, 150_000, slowLine(12 * testnet.KBps), nginx, scaledSDK()},
		{"2MB-12KBps-http2", 1, 2_000_000, longQueue, nginx, scaledSDK()},
	} {
		tc.proxy.Patience = scaled(time.Minute)
		besidePeers(t, tc.name, tc.sdk, func(t *testing.T, p peer) {
			n, paths := newNetwork(t, p, tc.line.Faster(*scale), tc.proxy), pdfs(t, 1, tc.bytes)
			got := n.upload(t.Context(), tc.count, paths)
			t.Logf("%s at %dx: %v", p.name, *scale, got)
			if p.name == sdkName {
				got.assertEachStoredOnce(t)
				n.assertFilesWhole(t, paths[0])
			}
		})
	}
}

// expecting adds the header that the proxy is to refuse.
type expecting struct{}

func (expecting) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Expect", "100-continue")
	return http.DefaultTransport.RoundTrip(r)
}

func TestProxiedUploadsWhereExpectIsRefused(t *testing.T) {
	proxies := map[string]testnet.Config{"nginx-http2": nginx, "nginx-http1": nginx1, "haproxy": haproxy}
	for name, proxy := range proxies {
		proxy.RefuseExpect = true
		besidePeers(t, name, sdkWith(), func(t *testing.T, p peer) {
			n, paths := newNetwork(t, p, fibre, proxy), pdfs(t, 1, 400_000)
			refused := job{url: n.link.URL, http: &http.Client{Transport: expecting{}}}.by(t, netHTTP)()
			require.EqualError(t, refused, "status 417")

			// Five are enough for some to reuse a connection, on which a large upload sends Expect.
			got := n.upload(t.Context(), 5, paths)
			t.Logf("%s: %v", p.name, got)
			if p.name == sdkName {
				got.assertEachStoredOnce(t)
				n.assertFilesWhole(t, paths[0])
			}
		})
	}
}

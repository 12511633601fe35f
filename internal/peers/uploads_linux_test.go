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
// handshakes and 100 Continue have no option, so only -scale 1 tries those.
func scaledSDK() peer {
	if *scale == 1 {
		return sdkWith()
	}
	minute := time.Minute / time.Duration(*scale)
	return sdkWith(casa.WithTimeout(2*minute), casa.WithRateLimit(spec.CallsPerMinute, minute))
}

// upload sends one file that many times at once.
func (n network) upload(ctx context.Context, count int, paths []string) outcome {
	var said tally
	var all sync.WaitGroup
	for i := range count {
		all.Go(func() { said.send(ctx, n.send, call{createExpense, fmt.Sprint("upload-", i), paths}) })
	}
	all.Wait()
	return said.against(n.backend.Records())
}

func (n network) assertFilesWhole(t *testing.T, path string) {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	for _, r := range n.backend.Records() {
		assert.Equal(t, crc32.ChecksumIEEE(data), r.Files, r.ID)
	}
}

func TestProxiedUploadsOnASlowLink(t *testing.T) {
	for _, c := range []struct {
		name         string
		count, bytes int
		line         testnet.Line
		proxy        testnet.Config
	}{
		{"20x2MB-1Mbps-http2", 20, 2_000_000, dsl, nginx},
		{"60x150KB-0.5Mbps-http1", 60, 150_000, slowLine(testnet.Mbps / 2), nginx1},
		{"2MB-12KBps-http2", 1, 2_000_000, slowLine(12 * testnet.KBps), nginx},
	} {
		besidePeers(t, c.name, scaledSDK(), func(t *testing.T, p peer) {
			n, paths := newNetwork(t, p, c.line.Faster(*scale), c.proxy), pdfs(t, 1, c.bytes)
			got := n.upload(t.Context(), c.count, paths)
			t.Logf("%s at %dx: %v", p.name, *scale, got)
			if p.name == sdkName {
				got.assertEachStoredOnce(t)
				n.assertFilesWhole(t, paths[0])
			}
		})
	}
}

// awaitSent waits until the uplink has had work for d, and reports false if ctx ended first.
func (n network) awaitSent(ctx context.Context, line testnet.Line, d time.Duration) bool {
	for line.Time(n.link.Sent()) < d && ctx.Err() == nil {
		time.Sleep(time.Millisecond)
	}
	return ctx.Err() == nil
}

// stopDuringUploads starts 20 uploads of 2 MB on the dsl line, and stops a zone 3 seconds later.
// It gives up after patience. All times are counted in the bytes that the uplink has taken.
func (n network) stopDuringUploads(tb testing.TB, patience time.Duration) (time.Duration, error) {
	paths := pdfs(tb, 1, 2_000_000)
	var background sync.WaitGroup
	defer background.Wait()
	ctx, cancel := context.WithCancel(tb.Context())
	defer cancel()
	background.Go(func() {
		defer cancel()
		n.upload(ctx, 20, paths)
	})
	require.True(tb, n.awaitSent(ctx, dsl, 3*time.Second), "the uploads ended before the stop")

	began := dsl.Time(n.link.Sent())
	background.Go(func() {
		defer cancel()
		n.awaitSent(ctx, dsl, began+patience)
	})
	err := n.send(ctx, call{tool: stopZone, id: "stop"})
	return dsl.Time(n.link.Sent()) - began, err
}

// This runs in real time, since a few milliseconds of a busy machine would count as seconds on a faster clock.
func TestProxiedStopOvertakesUploads(t *testing.T) {
	for _, proxy := range []testnet.Config{nginx, haproxy} {
		besidePeers(t, string(proxy.Program), sdkWith(), func(t *testing.T, p peer) {
			n := newNetwork(t, p, dsl, proxy)
			took, err := n.stopDuringUploads(t, 3*time.Second)
			t.Logf("%s: after %.1f s, error %v", p.name, took.Seconds(), err)
			if p.name == sdkName {
				require.NoError(t, err)
				records := n.backend.Records()
				require.Len(t, records, 1)
				assert.Equal(t, "stop", records[0].ID)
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
	for name, proxy := range map[string]testnet.Config{"nginx-http2": nginx, "nginx-http1": nginx1, "haproxy": haproxy} {
		proxy.RefuseExpect = true
		besidePeers(t, name, sdkWith(), func(t *testing.T, p peer) {
			n, paths := newNetwork(t, p, fibre, proxy), pdfs(t, 1, 400_000)
			refused := job{url: n.link.URL, http: &http.Client{Transport: expecting{}}}.by(t, netHTTP)()
			require.EqualError(t, refused, "status 417")

			got := n.upload(t.Context(), 3, paths)
			t.Logf("%s: %v", p.name, got)
			if p.name == sdkName {
				got.assertEachStoredOnce(t)
				n.assertFilesWhole(t, paths[0])
			}
		})
	}
}

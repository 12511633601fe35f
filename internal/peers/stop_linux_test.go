package peers

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/internal/peers/testnet"
)

// stopDuringUploads starts 20 uploads of one file on the dsl line, and stops a zone 3 seconds later.
// It gives up once the uplink has carried as many more bytes as it can in patience. Counting
// bytes and not time keeps a busy machine from failing the test. It does not use -scale,
// because on a faster clock a pause of some milliseconds would count as seconds.
func (n network) stopDuringUploads(
	ctx context.Context, paths []string, patience time.Duration,
) (time.Duration, error) {
	var background sync.WaitGroup
	defer background.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	awaitUplink := func(d time.Duration) {
		for from := n.link.Sent(); dsl.Time(n.link.Sent()-from) < d && ctx.Err() == nil; {
			time.Sleep(5 * time.Millisecond)
		}
	}

	background.Go(func() {
		n.upload(ctx, 20, paths)
		cancel() // a stop on an empty link would show nothing
	})
	awaitUplink(3 * time.Second)
	background.Go(func() {
		awaitUplink(patience)
		cancel()
	})
	began := time.Now()
	err := n.send(ctx, call{tool: stopZone, id: "stop"})
	return time.Since(began), err
}

// A large upload has a connection of its own, and small ones share one HTTP/2 connection.
var uploadSizes = []struct {
	name  string
	bytes int
}{{"2MB", 2_000_000}, {"150KB", 150_000}}

func TestProxiedStopOvertakesUploads(t *testing.T) {
	for _, proxy := range []testnet.Config{nginx, haproxy} {
		for _, size := range uploadSizes {
			besidePeers(t, string(proxy.Program)+"-"+size.name, sdkWith(), func(t *testing.T, p peer) {
				n := newNetwork(t, p, dsl, proxy)
				took, err := n.stopDuringUploads(t.Context(), pdfs(t, 1, size.bytes), 3*time.Second)
				t.Logf("%s: after %.1f s, error %v", p.name, took.Seconds(), err)
				if p.name == sdkName {
					require.NoError(t, err)
					records := n.backend.Records()
					require.NotEmpty(t, records)
					assert.Equal(t, "stop", records[0].ID)
				}
			})
		}
	}
}

// BenchmarkLinkStop times a stop behind 20 uploads at 1 Mbit/s.
func BenchmarkLinkStop(b *testing.B) {
	for _, proxy := range []testnet.Config{nginx, haproxy} {
		for _, size := range uploadSizes {
			b.Run(string(proxy.Program)+"/"+size.name, func(b *testing.B) {
				timeStops(b, proxy, pdfs(b, 1, size.bytes))
			})
		}
	}
}

// timeStops runs the clients at once, each on its own link, since they hardly use the processor.
func timeStops(b *testing.B, proxy testnet.Config, paths []string) {
	clients := append([]peer{sdkWith()}, allPeers...)
	times := make([][]float64, len(clients))
	for b.Loop() {
		var all sync.WaitGroup
		for i, p := range clients {
			n := newNetwork(b, p, dsl, proxy)
			all.Go(func() {
				took, err := n.stopDuringUploads(b.Context(), paths, 5*time.Minute)
				times[i] = append(times[i], took.Seconds())
				if err != nil {
					b.Logf("%s failed after %.1f s: %v", p.name, took.Seconds(), err)
				}
			})
		}
		all.Wait()
	}
	reportMedians(b, clients, times, "s")
}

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
// It gives up when the uplink has worked for patience since, which a busy machine does not hasten.
// It runs in real time: on a faster clock, a pause of some milliseconds would count as seconds.
func (n network) stopDuringUploads(ctx context.Context, paths []string, patience time.Duration) (time.Duration, error) {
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

func TestProxiedStopOvertakesUploads(t *testing.T) {
	for _, proxy := range []testnet.Config{nginx, haproxy} {
		besidePeers(t, string(proxy.Program), sdkWith(), func(t *testing.T, p peer) {
			n := newNetwork(t, p, dsl, proxy)
			took, err := n.stopDuringUploads(t.Context(), pdfs(t, 1, 2_000_000), 3*time.Second)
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

// BenchmarkLinkStop times a stop behind 20 uploads of 2 MB at 1 Mbit/s. The
// clients run at once, each on its own link, since they hardly use the processor.
func BenchmarkLinkStop(b *testing.B) {
	for _, proxy := range []testnet.Config{nginx, haproxy} {
		b.Run(string(proxy.Program), func(b *testing.B) {
			clients, paths := append([]peer{sdkWith()}, allPeers...), pdfs(b, 1, 2_000_000)
			times := make([][]float64, len(clients))
			for b.Loop() {
				var all sync.WaitGroup
				for i, p := range clients {
					n := newNetwork(b, p, dsl, proxy)
					all.Go(func() {
						took, err := n.stopDuringUploads(b.Context(), paths, 5*time.Minute)
						if times[i] = append(times[i], took.Seconds()); err != nil {
							b.Logf("%s failed after %.1f s: %v", p.name, took.Seconds(), err)
						}
					})
				}
				all.Wait()
			}
			reportMedians(b, clients, times, "s")
		})
	}
}

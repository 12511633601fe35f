package peers

import (
	"encoding/base64"
	"flag"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/casa-sdk/casa-go/internal/peers/testnet"
)

// The other peers use net/http's transport, so on a link their times are about the same as its.
var allPeersOnLink = flag.Bool("allpeers", false, "compare with every peer in BenchmarkLinkCall, not only net/http")

// batch is several copies of a call, made at once.
type batch struct {
	call
	copies int
}

func (c batch) send(b *testing.B, send sender) {
	var all sync.WaitGroup
	for range c.copies {
		all.Go(func() { assert.NoError(b, send(b.Context(), c.call)) })
	}
	all.Wait()
}

// BenchmarkLinkCall times expenses over a link of 100 Mbit/s with a round trip of 50 ms.
// Each measurement uses a new client and a new address. Before it, that client has sent
// nothing (cold), one call with no file (aftersmall), or the same calls (warm).
func BenchmarkLinkCall(b *testing.B) {
	for _, config := range []testnet.Config{nginx, haproxy} {
		for _, size := range []struct {
			name                 string
			files, bytes, copies int
		}{
			{"nofile", 0, 0, 1},
			{"150KB", 1, 150_000, 1},
			{"2.3MB", 1, 2_300_000, 1},
			{"5MB", 1, 5_000_000, 1},
			{"20x150KB", 1, 150_000, 20},
		} {
			b.Run(string(config.Program)+"/"+size.name, func(b *testing.B) {
				backend := strings.TrimPrefix(serve(b, false, discard).url, "http://")
				proxy := testnet.NewProxy(b, config, backend)
				timed := batch{call{createExpense, "run-42", pdfs(b, size.files, size.bytes)}, size.copies}
				wire := fibre.Time(size.copies * base64.StdEncoding.EncodedLen(size.bytes))
				after := func(earlier batch) func(*testing.B) {
					return func(b *testing.B) {
						timeOnFibre(b, proxy, earlier, timed)
						b.ReportMetric(wire.Seconds()*1000, "wire-ms")
					}
				}
				b.Run("cold", after(batch{}))
				if size.files > 0 {
					b.Run("aftersmall", after(batch{call{tool: createExpense, id: "run-41"}, 1}))
				}
				b.Run("warm", after(timed))
			})
		}
	}
}

func timeOnFibre(b *testing.B, proxy *testnet.Proxy, earlier, timed batch) {
	clients := []peer{sdkWith(), netHTTP}
	if *allPeersOnLink {
		clients = append([]peer{sdkWith()}, allPeers...)
	}
	times := make([][]float64, len(clients))
	for b.Loop() {
		for i, p := range clients {
			send := p.connect(b, testnet.NewLink(b, fibre, proxy.Addr).URL, nil)
			earlier.send(b, send)
			runtime.GC() // so that no client pays for another's garbage
			began := time.Now()
			timed.send(b, send)
			times[i] = append(times[i], time.Since(began).Seconds()*1000)
		}
	}
	reportMedians(b, clients, times, "ms")
}

func reportMedians(b *testing.B, clients []peer, values [][]float64, unit string) {
	b.ReportMetric(0, "ns/op")
	for i, p := range clients {
		b.ReportMetric(median(values[i]), p.name+"-"+unit)
	}
}

package peers

import (
	"encoding/base64"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/internal/peers/testnet"
)

// BenchmarkLinkCall times one expense at 100 Mbit/s and 50 ms. Every turn has a new client on
// a new address, which has sent nothing (cold), a call with no file (aftersmall) or the same call (warm).
func BenchmarkLinkCall(b *testing.B) {
	for _, config := range []testnet.Config{nginx, haproxy} {
		for _, size := range []struct {
			name         string
			files, bytes int
		}{{"nofile", 0, 0}, {"150KB", 1, 150_000}, {"2.3MB", 1, 2_300_000}, {"5MB", 1, 5_000_000}} {
			b.Run(string(config.Program)+"/"+size.name, func(b *testing.B) {
				proxy := testnet.NewProxy(b, config, strings.TrimPrefix(serve(b, false, discard).url, "http://"))
				timed := call{createExpense, "run-42", pdfs(b, size.files, size.bytes)}
				after := func(earlier ...call) func(*testing.B) {
					return func(b *testing.B) {
						timeOnFibre(b, proxy, earlier, timed)
						b.ReportMetric(fibre.Time(base64.StdEncoding.EncodedLen(size.bytes)).Seconds()*1000, "wire-ms")
					}
				}
				b.Run("cold", after())
				if size.files > 0 {
					b.Run("aftersmall", after(call{tool: createExpense, id: "run-41"}))
				}
				b.Run("warm", after(timed))
			})
		}
	}
}

func timeOnFibre(b *testing.B, proxy *testnet.Proxy, earlier []call, timed call) {
	clients := append([]peer{sdkWith()}, allPeers...)
	times := make([][]float64, len(clients))
	for b.Loop() {
		for i, p := range clients {
			send := p.connect(b, testnet.NewLink(b, fibre, proxy.Addr).URL, nil)
			for _, c := range earlier {
				require.NoError(b, send(b.Context(), c), p.name)
			}
			runtime.GC() // nobody pays for another's garbage
			began := time.Now()
			require.NoError(b, send(b.Context(), timed), p.name)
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

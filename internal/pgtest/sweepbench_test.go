package pgtest_test

import (
	"crypto/rand"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/internal/pgtest"
)

// BenchmarkSweep times one sweep of expired photos, and the keyed writes that
// another replica makes meanwhile, 10 ms apart. Run it with -benchtime 1x.
func BenchmarkSweep(b *testing.B) {
	for _, photos := range []struct {
		bytes  int
		counts []int
	}{{200_000, []int{1000, 10_000}}, {10 << 20, []int{100}}} {
		unit := fmt.Sprintf("bytes=%d/photos", photos.bytes)
		onEachStore(b, unit, photos.counts, func(b *testing.B, store casa.Store, database pgtest.Database, count int) {
			replica := store
			if database.Driver != "" {
				replica = database.Store(b)
			}
			client := newClient(b, casa.WithStore(replica, "another account"))
			write(b, client, false, casa.WithIdempotencyKey("first"))
			// The photos expire later, so that the client's own sweep leaves them.
			photo := casastore.Entry{
				Key:     "photo/0",
				Version: "1",
				Value:   make([]byte, photos.bytes),
				Expires: time.Now().Add(time.Hour),
			}
			_, _ = rand.Read(photo.Value)

			var latencies []time.Duration
			for b.Loop() {
				b.StopTimer()
				_, err := store.Put(b.Context(), account, photo, "")
				require.NoError(b, err)
				copyEntry(b, store, database, photo.Key, count)
				b.StartTimer()
				swept := make(chan error, 1)
				go func() { swept <- store.DeleteExpired(b.Context(), photo.Expires) }()
				for sweeping := true; sweeping; sweeping = len(swept) == 0 {
					began := time.Now()
					write(b, client, false, casa.WithIdempotencyKey(rand.Text()))
					latencies = append(latencies, time.Since(began))
					time.Sleep(10 * time.Millisecond)
				}
				require.NoError(b, <-swept)
			}
			slices.Sort(latencies)
			for unit, percent := range map[string]int{"median-ms/write": 50, "p99-ms/write": 99, "max-ms/write": 100} {
				b.ReportMetric(latencies[(len(latencies)-1)*percent/100].Seconds()*1000, unit)
			}
			b.ReportMetric(float64(len(latencies)), "writes")
		})
	}
}

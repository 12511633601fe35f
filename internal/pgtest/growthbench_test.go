package pgtest_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/internal/pgtest"
)

// BenchmarkKeyedWrites finds one key among many. PostgreSQL plans otherwise once it has statistics, so it runs both ways.
func BenchmarkKeyedWrites(b *testing.B) {
	onEachStore(b, "keys", []int{100_000, 1_000_000}, func(b *testing.B, store casa.Store, database pgtest.Database, keys int) {
		client := newClient(b, casa.WithStore(store, account))
		write(b, client, false, casa.WithIdempotencyKey("0"))
		copyEntry(b, store, database, "key/0", keys)
		write(b, client, false, casa.WithIdempotencyKey("5/water"))
		list := func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if writes, err := client.KeyedWrites(b.Context(), "5/"); err != nil || len(writes) != 1 {
					b.Fatal(len(writes), err)
				}
			}
		}
		b.Run("new", list)
		if database.Driver != "" {
			_, err := database.Open(b).Exec(`ANALYZE casa_entries`)
			require.NoError(b, err)
			b.Run("analyzed", list)
		}
	})
}

// BenchmarkDoubts lists the writes in doubt, and settles them all: half as done,
// each with a record's id, and half as not done. Run it with -benchtime 1x.
func BenchmarkDoubts(b *testing.B) {
	onEachStore(b, "doubts", []int{2000, 20_000}, func(b *testing.B, store casa.Store, _ pgtest.Database, count int) {
		ctx, client := b.Context(), newClient(b, casa.WithStore(store, account))
		add := func(b *testing.B) {
			for range count {
				require.NoError(b, client.RememberWrite(ctx, casa.KeyedWrite{Key: rand.Text(), Tool: "create_task"}))
			}
		}
		list := func(b *testing.B, want int) []casa.WriteInDoubt {
			doubts, err := client.WritesInDoubt(ctx)
			require.NoError(b, err)
			require.Len(b, doubts, want)
			return doubts
		}
		add(b)
		b.Run("list", func(b *testing.B) {
			for b.Loop() {
				list(b, count)
			}
		})
		b.Run("settle", func(b *testing.B) {
			for again := false; b.Loop(); again = true {
				if again {
					b.StopTimer()
					add(b)
					b.StartTimer()
				}
				for i, doubt := range list(b, count) {
					if i%2 == 0 {
						require.NoError(b, client.SettleAsDone(ctx, doubt, "task-"+doubt.Key))
					} else {
						require.NoError(b, client.SettleAsNotDone(ctx, doubt))
					}
				}
			}
			list(b, 0)
		})
	})
}

// BenchmarkEnsure reports the rows of one record after many changes, and then
// times one more change and a call with none. Give it a fixed count, such as -benchtime 200x.
func BenchmarkEnsure(b *testing.B) {
	onEachStore(b, "changes", []int{1000, 10_000}, func(b *testing.B, store casa.Store, _ pgtest.Database, changes int) {
		counted := &rowCounter{Store: store, PrefixLister: store.(casastore.PrefixLister)}
		client, n := newClient(b, casa.WithStore(counted, account)), 0
		ensure := func(b *testing.B, replayed bool) {
			if !replayed {
				n++
			}
			if res, err := casa.Ensure(
				b.Context(),
				client,
				"deck",
				casa.CreateTaskArgs{Title: fmt.Sprint("Coat ", n)},
			); err != nil ||
				res.Replayed != replayed {
				b.Fatal(res, err)
			}
		}
		for range 1 + changes {
			ensure(b, false)
		}
		rows := counted.rows.Load()
		for _, replayed := range []bool{true, false} {
			b.Run(fmt.Sprint("changed=", !replayed), func(b *testing.B) {
				for b.Loop() {
					ensure(b, replayed)
				}
				b.ReportMetric(float64(rows), "rows")
			})
		}
	})
}

// rowCounter counts the entries that were added and not deleted by key.
type rowCounter struct {
	casa.Store
	casastore.PrefixLister
	rows atomic.Int64
}

func (c *rowCounter) Put(ctx context.Context, account string, e casastore.Entry, ifVersion string) (bool, error) {
	ok, err := c.Store.Put(ctx, account, e, ifVersion)
	if ok && ifVersion == "" {
		c.rows.Add(1)
	}
	return ok, err
}

func (c *rowCounter) Delete(ctx context.Context, account, key, ifVersion string) (bool, error) {
	ok, err := c.Store.Delete(ctx, account, key, ifVersion)
	if ok {
		c.rows.Add(-1)
	}
	return ok, err
}

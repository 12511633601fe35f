package pgtest_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casasql"
	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/internal/pgtest"
)

// instantCasa answers every request at once, in memory, and counts them.
type instantCasa struct{ requests atomic.Int64 }

func (c *instantCasa) RoundTrip(req *http.Request) (*http.Response, error) {
	defer req.Body.Close()
	if _, err := io.Copy(io.Discard, req.Body); err != nil {
		return nil, err
	}
	answer := fmt.Sprintf(createdAnswer, c.requests.Add(1))
	return &http.Response{
		StatusCode: http.StatusOK,
		Header:     http.Header{"Content-Type": {"application/json"}},
		Body:       io.NopCloser(strings.NewReader(answer)),
		Request:    req,
	}, nil
}

// BenchmarkAccountsAtOnce has many accounts, each with a client of its own, make one keyed write at the same
// moment on one store. Run it with -benchtime 1x. It reports these counts:
//
//   - done: calls that returned Casa's answer.
//   - failed-unsent: calls that failed and said that nothing was sent.
//   - failed-unknown: calls that failed with [casa.ErrOutcomeUnknown].
//   - received: requests that reached Casa.
//   - in-doubt: writes that the store has in doubt after [casa.Client.Wait].
//   - done-in-doubt: those of them whose call returned Casa's answer.
//   - wait-errors: clients whose Wait returned an error.
func BenchmarkAccountsAtOnce(b *testing.B) {
	for _, engine := range []string{"5ms-commits", "SQLite-WAL", "SQLite", "PostgreSQL", "PostgreSQL-20-connections"} {
		for _, accounts := range []int{1000, 10_000} {
			b.Run(fmt.Sprintf("store=%s/accounts=%d", engine, accounts), func(b *testing.B) {
				for range b.N {
					writeAtOnce(b, openSharedStore(b, engine), accounts)
				}
			})
		}
	}
}

func openSharedStore(b *testing.B, engine string) casastore.Store {
	switch engine {
	case "5ms-commits":
		return slowStore{casa.NewMemoryStore(), make(chan struct{}, 1)}
	case "PostgreSQL-20-connections":
		db := pgtest.Postgres(b).Open(b)
		db.SetMaxOpenConns(20)
		db.SetMaxIdleConns(20)
		store, err := casasql.New(b.Context(), db)
		require.NoError(b, err)
		return store
	}
	store, _ := openStore(b, engine)
	return store
}

// slowStore commits one change at a time and takes 5 ms for each, as SQLite does on a slow disk.
type slowStore struct {
	casa.Store
	turn chan struct{}
}

func (s slowStore) commit(ctx context.Context) error {
	select {
	case s.turn <- struct{}{}:
		time.Sleep(5 * time.Millisecond)
		<-s.turn
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s slowStore) Put(ctx context.Context, account string, entry casastore.Entry, ifVersion string) (bool, error) {
	if err := s.commit(ctx); err != nil {
		return false, err
	}
	return s.Store.Put(ctx, account, entry, ifVersion)
}

func (s slowStore) Delete(ctx context.Context, account, key, ifVersion string) (bool, error) {
	if err := s.commit(ctx); err != nil {
		return false, err
	}
	return s.Store.Delete(ctx, account, key, ifVersion)
}

// accountWrite is one account's client, and how its write ended.
type accountWrite struct {
	client           *casa.Client
	callErr, waitErr error
}

func writeAtOnce(b *testing.B, store casastore.Store, accounts int) {
	ctx, server := b.Context(), &instantCasa{}
	writes := make([]accountWrite, accounts)
	start := make(chan struct{})
	var callers sync.WaitGroup
	for i := range writes {
		client, err := casa.NewClient(fmt.Sprint("benchmark-key-", i),
			casa.WithBaseURL("http://127.0.0.1"),
			casa.WithHTTPClient(&http.Client{Transport: server}),
			casa.WithStore(store, fmt.Sprint("family-", i)))
		require.NoError(b, err)
		write := &writes[i]
		write.client = client
		callers.Go(func() {
			<-start
			task := casa.CreateTaskArgs{Title: "Reseal the deck"}
			_, write.callErr = client.CreateTask(ctx, task, casa.WithIdempotencyKey("deck"))
			write.waitErr = client.Wait(ctx)
		})
	}
	began := time.Now()
	close(start)
	callers.Wait()
	b.ReportMetric(float64(time.Since(began)), "ns/op")
	b.ReportMetric(float64(server.requests.Load()), "received")
	reportOutcomes(b, writes)
}

func reportOutcomes(b *testing.B, writes []accountWrite) {
	counts := map[string]float64{
		"done": 0, "failed-unsent": 0, "failed-unknown": 0, "in-doubt": 0, "done-in-doubt": 0, "wait-errors": 0,
	}
	var firstFailure error
	for _, write := range writes {
		switch {
		case write.callErr == nil:
			counts["done"]++
		case errors.Is(write.callErr, casa.ErrOutcomeUnknown):
			counts["failed-unknown"]++
		default:
			counts["failed-unsent"]++
		}
		if firstFailure == nil {
			firstFailure = write.callErr
		}
		if write.waitErr != nil {
			counts["wait-errors"]++
		}

		doubts, err := write.client.WritesInDoubt(b.Context())
		require.NoError(b, err)
		counts["in-doubt"] += float64(len(doubts))
		if write.callErr == nil {
			counts["done-in-doubt"] += float64(len(doubts))
		}
	}
	for unit, count := range counts {
		b.ReportMetric(count, unit)
	}
	if firstFailure != nil {
		b.Log("the first failure:", firstFailure)
	}
}

package testnet

import (
	"encoding/json"
	"hash/crc32"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/casa-sdk/casa-go/gen"
)

const answer = `{"ok":true,"tool":"create_expense","result":"Recorded $240.50 for Boiler service in Maple House.",` +
	`"created":{"entityType":"expense","id":"5b0c7c1e-7a4d-4e3b-9c1a-5d6e7f8a9b0c","homeId":"h1",` +
	`"name":"Boiler service"},"correlationId":"run-42"}`

// Accept returns a handler that passes each request to read, and responds with ok:true unless that fails.
func Accept(read func(*http.Request) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := read(r); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, answer)
	})
}

// Record is one call that reached a [Backend] whole.
type Record struct {
	ID     string // the correlation ID
	Files  uint32 // the IEEE CRC-32 of all its files
	Worker string // the process ID of the nginx worker that passed it on
}

// Backend stores every tool call, duplicates included. It has no quota.
type Backend struct {
	Addr string

	mu      sync.Mutex
	records []Record
}

// NewBackend starts a backend that speaks plain HTTP until the test ends.
func NewBackend(tb testing.TB) *Backend {
	b := &Backend{}
	srv := httptest.NewServer(Accept(b.store))
	tb.Cleanup(srv.Close)
	b.Addr = srv.Listener.Addr().String()
	return b
}

func (b *Backend) store(r *http.Request) error {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	var call gen.ToolCall
	if err := json.Unmarshal(body, &call); err != nil {
		return err
	}
	record := Record{ID: call.CorrelationID, Worker: r.Header.Get("X-Worker")}
	for _, file := range call.Attachments {
		record.Files = crc32.Update(record.Files, crc32.IEEETable, file.Data)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.records = append(b.records, record)
	return nil
}

// Records returns what was stored, in order.
func (b *Backend) Records() []Record {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.records)
}

package peers

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/internal/peers/testnet"
)

// reloadUnderLoad has 8 callers write and 8 read without a pause, while nginx is
// reloaded 12 times. Each new worker serves callsEach calls before the next reload.
func (n network) reloadUnderLoad(t *testing.T, callsEach int, paths []string) (writes, reads outcome) {
	var written, read tally
	var done atomic.Bool
	var next atomic.Int64
	var callers sync.WaitGroup
	keepCalling := func(results *tally, tool tool, paths []string) {
		for !done.Load() {
			results.send(t.Context(), n.send, call{tool, fmt.Sprint("call-", next.Add(1)), paths})
		}
	}
	for range 8 {
		callers.Go(func() { keepCalling(&written, createExpense, paths) })
		callers.Go(func() { keepCalling(&read, listZones, nil) })
	}
	func() {
		defer callers.Wait()
		defer done.Store(true)
		for reloads := range 13 {
			if reloads > 0 {
				require.NoError(t, n.proxy.Reload())
			}
			newWorkerHasServed := func() bool { return n.workersThatServed(callsEach) > reloads }
			require.Eventually(t, newWorkerHasServed, time.Minute, 10*time.Millisecond)
		}
	}()
	records := n.backend.Records()
	return written.against(records), read.against(records)
}

func (n network) workersThatServed(calls int) (workers int) {
	served := map[string]int{}
	for _, r := range n.backend.Records() {
		served[r.Worker]++
		if served[r.Worker] == calls {
			workers++
		}
	}
	return workers
}

func TestProxiedCallsDuringReloads(t *testing.T) {
	line := testnet.Line{Rate: 100 * testnet.Mbps, RoundTrip: 20 * time.Millisecond, Buffer: 20 * time.Millisecond}
	for _, tc := range []struct {
		name             string
		proxy            testnet.Config
		files, callsEach int
	}{
		{"http2", nginx, 0, 200},
		{"http2-100KB", nginx, 1, 100},
		{"http1", nginx1, 0, 100},
	} {
		besidePeers(t, tc.name, unpaced, func(t *testing.T, p peer) {
			writes, reads := newNetwork(t, p, line, tc.proxy).reloadUnderLoad(t, tc.callsEach, pdfs(t, tc.files, 100_000))
			t.Logf("%s: writes: %v; reads: %d of %d failed", p.name, writes, reads.failed, reads.calls)
			if p.name != sdkName {
				return
			}
			assert.Zero(t, reads.failed, reads.example)
			if tc.proxy.HTTP1 {
				// HTTP/1.1 cannot tell whether the last write on a closed connection was read,
				// so its outcome is rightly unknown.
				assert.Zero(t, writes.twice)
				assert.Zero(t, writes.misreported)
				return
			}
			writes.assertEachStoredOnce(t)
		})
	}
}

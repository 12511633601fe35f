package transport

import (
	"net/http"
	"slices"
	"sync"
)

// Uploads that share a slow link all crawl, until they all time out. So they
// take turns. A client's share is less than the whole, so that one whose
// uploads have stalled cannot stop the others'.
const (
	uploadsPerClient = 2
	uploadsPerUplink = 12

	// Two small uploads would leave a fast link idle while they wait for their round trips.
	smallUploadsPerClient = 5
	smallUploadsBytes     = 1 << 20 // of all those together
)

// takeUplink reports whether the upload t got a turn.
func (q *Queue) takeUplink(t *ticket) bool {
	fits := q.uploading < uploadsPerClient || q.uploading < smallUploadsPerClient && q.uploadingBytes+t.length <= smallUploadsBytes
	return fits && t.uplink.take(q)
}

// uplink names the way to one host, which the clients of the process share.
type uplink struct {
	via  *http.Client // nil for the default transport
	host string
}

// uplinks has an entry only while it is in use, and no channel or timer, so
// nothing here outlives a testing/synctest bubble.
var uplinks = struct {
	sync.Mutex
	moving  map[uplink]int
	waiting map[uplink][]*Queue // served in rotation
}{moving: map[uplink]int{}, waiting: map[uplink][]*Queue{}}

// take reports whether q got a turn. If not, q is woken when one is free.
func (u uplink) take(q *Queue) bool {
	uplinks.Lock()
	defer uplinks.Unlock()
	if uplinks.moving[u] < uploadsPerUplink {
		uplinks.moving[u]++
		return true
	}
	if !slices.Contains(uplinks.waiting[u], q) {
		uplinks.waiting[u] = append(uplinks.waiting[u], q)
	}
	return false
}

// release ends a turn and offers it to the waiting queues. The caller holds no queue's lock.
func (u uplink) release() {
	uplinks.Lock()
	defer uplinks.Unlock()
	if uplinks.moving[u]--; uplinks.moving[u] == 0 {
		delete(uplinks.moving, u)
	}
	for uplinks.moving[u] < uploadsPerUplink && len(uplinks.waiting[u]) > 0 {
		next := uplinks.waiting[u][0]
		if uplinks.waiting[u] = uplinks.waiting[u][1:]; len(uplinks.waiting[u]) == 0 {
			delete(uplinks.waiting, u)
		}
		uplinks.Unlock()
		next.wake()
		uplinks.Lock()
	}
}

package localserver

import (
	"cmp"
	"encoding/json"
	"math"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"
)

// Fault is what goes wrong with one request. Packages casatest and nossotest document the fields.
type Fault struct {
	Delay       time.Duration
	Status      int
	RetryAfter  time.Duration
	LoseRequest bool
	LoseReply   bool
	Refusal     string
}

// Faults holds the faults that a test has injected. The zero value is empty.
type Faults struct {
	mu      sync.Mutex
	pending []*injected
}

// injected is a fault that has not been used up.
type injected struct {
	Fault
	tool, id string
	times    int // how many more requests it applies to; negative for all
}

// Add applies a fault to the next matching requests. It applies to one request if
// times is zero, and to all if times is negative. An empty tool or id matches every request.
func (fs *Faults) Add(tool, id string, times int, fault Fault) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.pending = append(fs.pending, &injected{Fault: fault, tool: tool, id: id, times: cmp.Or(times, 1)})
}

// Clear removes every fault.
func (fs *Faults) Clear() {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.pending = nil
}

// Take uses the oldest fault that matches a request. If none does, it returns the zero Fault, which has no effect.
func (fs *Faults) Take(tool, id string) Fault {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	for i, fault := range fs.pending {
		matchesTool := fault.tool == "" || fault.tool == tool
		matchesID := fault.id == "" || fault.id == id
		if !matchesTool || !matchesID {
			continue
		}
		fault.times--
		if fault.times == 0 {
			fs.pending = slices.Delete(fs.pending, i, i+1)
		}
		return fault.Fault
	}
	return Fault{}
}

// Serve responds to a request as the fault dictates. It calls handle to carry the
// request out, unless the fault prevents that.
func (s *Server) Serve(w http.ResponseWriter, fault Fault, handle func(http.ResponseWriter)) {
	stillOpen := s.Sleep(fault.Delay)
	if !stillOpen || fault.LoseRequest {
		panic(http.ErrAbortHandler) // This makes net/http drop the connection.
	}
	if fault.LoseReply {
		handle(discard{})
	}
	switch {
	case fault.Status != 0:
		message := cmp.Or(fault.Refusal, "a fault that the test injected")
		WriteJSON(w, fault.Status, fault.RetryAfter, map[string]string{"error": message})
	case fault.LoseReply:
		panic(http.ErrAbortHandler)
	default:
		handle(w)
	}
}

// WriteJSON writes a status with a JSON body, and a Retry-After unless that is zero.
func WriteJSON(w http.ResponseWriter, status int, retryAfter time.Duration, body any) {
	if retryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(retryAfter.Seconds()))))
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The client may have disconnected.
}

// discard is a ResponseWriter for a reply that is lost.
type discard struct{}

func (discard) Header() http.Header         { return http.Header{} }
func (discard) Write(p []byte) (int, error) { return len(p), nil }
func (discard) WriteHeader(int)             {}
func (discard) Flush()                      {}

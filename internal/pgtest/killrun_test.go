package pgtest_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
	"github.com/casa-sdk/casa-go/internal/pgtest"
)

// Three processes each try the same 1,000 keyed writes against a faulty Casa,
// and are killed and replaced at random.
//
// A claim must be on disk before the first byte is sent, and can be withdrawn
// only after the answer. A kill in either gap leaves in doubt a write that did
// not happen, and no design can avoid that. So each write in doubt must either
// have reached Casa without being rejected, or be the very call that a
// worker was making when it was killed. The test counts the two apart. To show
// that waiting leaves no doubt, each process also has one write that waits for
// quota and one that waits after a 429, from its start until it is killed.

var seed = flag.Uint64("seed", 1, "of the kill run's order, faults and kills; the scheduling is the system's")

const (
	keyCount  = 1000
	processes = 3
	workers   = 3 // in each process
	account   = "family-17"
)

type writerInput struct {
	pgtest.Database
	URL, Key string
	Seed     uint64
	Process  int
}

func keyOf(n int) string { return fmt.Sprint("task ", n) }

func keyedTask(ctx context.Context, client *casa.Client, key, correlationID string) (*casa.Result, error) {
	return client.CreateTask(
		ctx,
		casa.CreateTaskArgs{Title: key},
		casa.WithIdempotencyKey(key),
		casa.WithCorrelationID(correlationID),
	)
}

// writer prints "call CORRELATION_ID" before each call, and "done KEY=RECORD_ID" after each call that succeeds.
var writer = pgtest.NewProgram("writer", func(ctx context.Context, in writerInput, out io.Writer) error {
	store, err := in.ChildStore(ctx)
	if err != nil {
		return err
	}
	newClient := func(opts ...casa.Option) *casa.Client {
		client, err := casa.NewClient(in.Key, append(opts, casa.WithBaseURL(in.URL), casa.WithStore(store, account))...)
		if err != nil {
			panic(err)
		}
		return client
	}
	if err := leaveWaiting(ctx, in.Process, store, newClient); err != nil {
		return err
	}
	client := newClient(casa.WithoutRateLimit())
	keys := rand.New(rand.NewPCG(in.Seed, uint64(in.Process))).Perm(keyCount)
	return inParallel(workers, func(worker int) error {
		todo := keys[worker*keyCount/workers : (worker+1)*keyCount/workers]
		for pass := 1; len(todo) > 0; pass++ {
			var again []int
			for _, n := range todo {
				correlationID := fmt.Sprintf("%d/%d/%d/%d", in.Process, worker, pass, n)
				fmt.Fprintln(out, "call", correlationID)
				// A worker comes back later to a key that is held, as by a process that has just died.
				ctx, cancel := context.WithCancel(casa.ContextWithGracefulCancel(ctx))
				time.AfterFunc(time.Duration(pass)*50*time.Millisecond, cancel)
				switch res, err := keyedTask(ctx, client, keyOf(n), correlationID); {
				case err == nil && res.OK:
					fmt.Fprintf(out, "done %s=%s\n", keyOf(n), res.Created.ID)
				case errors.Is(err, context.Canceled) || errors.Is(err, casa.ErrForbidden):
					again = append(again, n)
				case !errors.Is(err, casa.ErrOutcomeUnknown):
					return fmt.Errorf("%s: %+v, %w", keyOf(n), res, err)
				}
			}
			todo = again
		}
		return nil
	})
})

// leaveWaiting starts a write that waits for quota and one that waits after a 429, for longer than the run.
func leaveWaiting(ctx context.Context, process int, store casa.Store, newClient func(...casa.Option) *casa.Client) error {
	spent, limited := newClient(casa.WithRateLimit(1, time.Hour)), make(chan struct{})
	if _, err := spent.ListTasks(ctx, casa.ListTasksArgs{}); err != nil {
		return err
	}
	paused := newClient(casa.WithObserver(casa.Observer{RateLimited: func(context.Context, casa.CallEvent) { close(limited) }}))
	failed := make(chan error, 2)
	for name, client := range map[string]*casa.Client{"queued": spent, "limited": paused} {
		go func() {
			_, err := keyedTask(ctx, client, fmt.Sprint(name, " ", process), name)
			failed <- fmt.Errorf("the %s write did not wait: %w", name, err)
		}()
	}
	select {
	case <-limited:
	case err := <-failed:
		return err
	}
	// The claim is marked as waiting a moment after the 429.
	for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(time.Millisecond) {
		claim, err := store.Get(ctx, account, fmt.Sprint("key/limited ", process))
		if err != nil || bytes.Contains(claim.Value, []byte(`"state":"waiting"`)) {
			return err
		}
	}
	return errors.New("a write that waits after a 429 is not marked as waiting")
}

// faultyCasa injects a fault into one write in ten. Now and then it picks a write's process as the next to kill.
type faultyCasa struct {
	*casatest.Server
	doomed chan int

	mu  sync.Mutex
	rng *rand.Rand
}

var faults = []casatest.Fault{
	{LoseReply: true},
	{LoseRequest: true},
	{Status: 500},
	{LoseReply: true, Status: 504},
	{Status: 429, RetryAfter: time.Second},
	{Status: 403},
	{Status: 403},
	{Delay: 20 * time.Millisecond},
	{Delay: 20 * time.Millisecond},
	{Delay: 20 * time.Millisecond},
}

func (c *faultyCasa) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	var call struct{ Tool, CorrelationID string }
	if json.Unmarshal(body, &call) == nil && call.Tool == "create_task" {
		fault := c.faultFor(call.CorrelationID)
		fault.CorrelationID = call.CorrelationID
		c.Inject(fault)
	}
	c.Server.ServeHTTP(w, r)
}

func (c *faultyCasa) faultFor(correlationID string) (fault casatest.Fault) {
	var process int
	if _, err := fmt.Sscanf(correlationID, "%d/", &process); err != nil {
		return casatest.Fault{Status: 429, RetryAfter: 290 * time.Second}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.rng.IntN(25) == 0 {
		time.AfterFunc(time.Duration(c.rng.IntN(20000))*time.Microsecond, func() { c.doomed <- process })
	}
	if pick := c.rng.IntN(10 * len(faults)); pick < len(faults) {
		return faults[pick]
	}
	return fault
}

// runWriters returns what each process printed, and the calls that the kills cut short.
func runWriters(t *testing.T, input writerInput, doomed <-chan int) (printed string, cutShort map[string]bool, kills int) {
	running, cutShort := map[int]*pgtest.Child{}, map[string]bool{}
	start := func() {
		input.Process++
		running[input.Process] = writer.Start(t, input)
	}
	for range processes {
		start()
	}
	for len(running) > 0 {
		select {
		case process := <-doomed:
			if child := running[process]; child != nil {
				output := child.Kill()
				for _, correlationID := range lastCalls(output) {
					cutShort[correlationID] = true
				}
				printed, kills = printed+output, kills+1
				delete(running, process)
				start()
			}
		case <-time.After(50 * time.Millisecond):
		}
		for process, child := range running {
			select {
			case <-child.Exited:
				printed += child.Output(t)
				delete(running, process)
			default:
			}
		}
	}
	return printed, cutShort, kills
}

// lastCalls returns the correlation ID of each worker's last call.
func lastCalls(output string) map[string]string {
	calls := map[string]string{}
	for line := range strings.Lines(output) {
		if correlationID, ok := strings.CutPrefix(strings.TrimSpace(line), "call "); ok {
			calls[strings.Split(correlationID, "/")[1]] = correlationID
		}
	}
	return calls
}

func TestKilledProcessesWriteNothingTwice(t *testing.T) {
	pgtest.OnEachEngine(t, func(t *testing.T, database pgtest.Database) {
		t.Parallel()
		srv := &faultyCasa{Server: casatest.NewServer(), doomed: make(chan int, keyCount), rng: rand.New(rand.NewPCG(*seed, 0))}
		defer srv.Close()
		front := httptest.NewServer(srv)
		printed, cutShort, kills := runWriters(
			t,
			writerInput{Database: database, URL: front.URL, Key: srv.Key, Seed: *seed},
			srv.doomed,
		)
		front.Close() // waits for the writes that outlived their processes
		require.Greater(t, kills, 10)

		records := map[string]string{}
		for _, task := range srv.Records("task") {
			title := task.Fields["title"].(string)
			require.Empty(t, records[title], "%s exists twice", title)
			records[title] = task.ID
		}
		for line := range strings.Lines(printed) {
			if report, ok := strings.CutPrefix(strings.TrimSpace(line), "done "); ok {
				key, id, _ := strings.Cut(report, "=")
				require.Equal(t, records[key], id, "%s was reported as done", key)
			}
		}

		mayHaveActed := map[string]bool{}
		for _, call := range srv.Calls() {
			mayHaveActed[call.CorrelationID] = call.Status != http.StatusTooManyRequests && call.Status != http.StatusForbidden
		}
		doubts, err := srv.Client(casa.WithStore(database.Store(t), account)).WritesInDoubt(t.Context())
		require.NoError(t, err)
		inDoubt, inGap := map[string]bool{}, 0
		for _, w := range doubts {
			inDoubt[w.Key] = true
			if !mayHaveActed[w.CorrelationID] {
				assert.True(t, cutShort[w.CorrelationID], "%+v was not in flight", w)
				inGap++
			}
		}
		for n := range keyCount {
			assert.True(t, records[keyOf(n)] != "" || inDoubt[keyOf(n)], "%s is lost", keyOf(n))
		}
		t.Logf("seed %d: %d kills, %d records, %d writes in doubt, of which %d reached Casa and %d were killed in a gap",
			*seed, kills, len(records), len(doubts), len(doubts)-inGap, inGap)
	})
}

package agent_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

// dyingStore is one replica's way to the store. It is slow, and fails for good
// after some calls, as for a process that has died. The first call to fail may still take effect.
type dyingStore struct {
	casa.Store
	mu     sync.Mutex
	random *rand.Rand
	left   int
}

func (s *dyingStore) step() (reaches bool, err error) {
	s.mu.Lock()
	s.left--
	left, pause, lucky := s.left, s.random.IntN(300), s.random.IntN(2) == 0
	s.mu.Unlock()
	time.Sleep(time.Duration(pause) * time.Millisecond)
	if left >= 0 {
		return true, nil
	}
	return left == -1 && lucky, errDatabase
}

func (s *dyingStore) Get(ctx context.Context, account, key string) (casastore.Entry, error) {
	if _, err := s.step(); err != nil {
		return casastore.Entry{}, err
	}
	return s.Store.Get(ctx, account, key)
}

func (s *dyingStore) Put(ctx context.Context, account string, e casastore.Entry, ifVersion string) (ok bool, err error) {
	reaches, err := s.step()
	if reaches {
		ok = must(s.Store.Put(ctx, account, e, ifVersion))
	}
	return ok, err
}

func TestDecisionsAgreeWithWhatHappenedWhateverFails(t *testing.T) {
	faults := []casatest.Fault{
		{Status: 408}, {Status: 429, RetryAfter: 20 * time.Second}, {Status: 429, RetryAfter: 3 * time.Minute},
		{Delay: 15 * time.Second}, {LoseReply: true}, {LoseRequest: true},
	}
	for seed := range uint64(150) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			srv, store := sandbox(t), casa.NewMemoryStore()
			healthy := replicas(t, srv, store)
			cards := make([]string, 1+seed%2) // identical ones
			for i := range cards {
				ts := healthy(agent.WithAttachments(photo("a.jpg", "x")), agent.WithExpiry(4*time.Minute))
				cards[i] = ask(t, ts, "upload_to_files", `{"files":["a.jpg"]}`).ID
			}
			for range random.IntN(4) {
				srv.Inject(faults[random.IntN(len(faults))])
			}

			outs := together(8, func(i int) agent.Output {
				random := rand.New(rand.NewPCG(seed, uint64(1+i)))
				time.Sleep([]time.Duration{0, 0, time.Second, 30 * time.Second, 5 * time.Minute}[random.IntN(5)])
				timeout := []time.Duration{time.Second, 40 * time.Second, time.Hour}[random.IntN(3)]
				ctx, cancel := context.WithTimeout(t.Context(), timeout)
				defer cancel()
				no := random.IntN(4) == 0
				callsBeforeDeath := []int{random.IntN(12), 1e9}[random.IntN(2)]
				ts := replicas(t, srv, &dyingStore{Store: store, random: random, left: callsBeforeDeath})()
				decide := ts.Approve
				if no {
					decide = ts.Decline
				}
				out, _ := decide(ctx, cards[i%len(cards)])
				return out
			})
			time.Sleep(15 * time.Minute) // The requests expire, and the replicas give up on their dead stores.

			stored, closed := len(srv.Files()), map[int]bool{}
			require.LessOrEqual(t, stored, 1, seed)
			for _, id := range cards {
				outs = append(outs, approve(t, healthy(), id))
			}
			for i, out := range outs {
				require.NotEqual(t, agent.StatusRefused, out.Status, seed)
				if out.Status == agent.StatusDone {
					require.Equal(t, 1, stored, seed)
				}
				if errors.Is(out.Err, agent.ErrDeclined) || errors.Is(out.Err, agent.ErrExpired) {
					closed[i%len(cards)] = true
				}
			}
			if len(closed) == len(cards) {
				require.Zero(t, stored, seed)
			}
			require.Len(t, srv.Files(), stored, "seed %d: the requests have expired", seed)
		})
	}
}

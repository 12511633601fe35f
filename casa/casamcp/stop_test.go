package casamcp_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casastore"
)

func stop() *mcp.CallToolParams {
	return &mcp.CallToolParams{Name: "stop_irrigation_zone", Arguments: map[string]any{"zone": "Lawn"}}
}

// failingStore fails each read and write of an entry after a while.
type failingStore struct {
	casa.Store
	after time.Duration
}

func (s failingStore) fail(ctx context.Context) error {
	select {
	case <-time.After(s.after):
		return errors.New("the database is down")
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s failingStore) Get(ctx context.Context, _, _ string) (casastore.Entry, error) {
	return casastore.Entry{}, s.fail(ctx)
}

func (s failingStore) Put(ctx context.Context, _ string, _ casastore.Entry, _ string) (bool, error) {
	return false, s.fail(ctx)
}

func TestAStopNeedsAYesAndNoStore(t *testing.T) {
	onEachProtocol(t, func(t *testing.T, protocol string) {
		for _, after := range []time.Duration{0, time.Hour} {
			home := sandbox(t)
			server := asking(t, home.Client(casa.WithStore(failingStore{casa.NewMemoryStore(), after}, "family")))
			assertFails(t, call(t, connect(t, server, protocol, hostThatAnswers(no)), stop()), "the person declined")
			assertFails(t, call(t, connect(t, server, protocol, hostThatAnswers(accepted(nil))), stop()), "without its box ticked")
			session := connect(t, server, protocol, hostThatAnswers(yes))
			assertFails(t, call(t, session, water(5)), "storage failed")
			assert.Empty(t, home.Calls())

			began := time.Now()
			assertDone(t, call(t, session, stop()))
			assert.LessOrEqual(t, time.Since(began), 2*time.Second)
			assert.Len(t, home.Activity(), 1)
		}
	})
}

func TestAStopsStateRunsOnlyThatStopAndOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		home := sandbox(t)
		session := connect(t, asking(t, home.Client()), newest, manualHost())
		state, declined := call(t, session, stop()).RequestState, call(t, session, stop()).RequestState
		assertFails(t, call(t, session, answering(stop(), declined, no)), "declined")
		assertFails(t, call(t, session, answering(stop(), declined, yes)), "declined")

		own, _, _ := strings.Cut(state, "~")
		_, anothers, _ := strings.Cut(declined, "~")
		for _, forged := range []string{own, own + "~" + anothers, state[:len(state)-9]} {
			assertFails(t, call(t, session, answering(stop(), forged, yes)), "unknown")
		}
		assert.Empty(t, home.Calls())

		for range 2 {
			assertDone(t, call(t, session, answering(stop(), state, yes)))
		}
		assert.Len(t, home.Calls(), 1)
	})
}

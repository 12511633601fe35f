package casamcp_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casamcp"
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

func TestAStopNeedsApprovalButNoStore(t *testing.T) {
	onEachProtocol(t, func(t *testing.T, protocol string) {
		for _, after := range []time.Duration{0, time.Hour} {
			home := sandbox(t)
			client := home.Client(casa.WithStore(failingStore{casa.NewMemoryStore(), after}, "family"))
			server := asking(t, client)
			assertFails(t, call(t, connect(t, server, protocol, hostThatAnswers(no)), stop()), "the person declined")
			unticked := connect(t, server, protocol, hostThatAnswers(accepted(nil)))
			assertFails(t, call(t, unticked, stop()), "without its box ticked")
			session := connect(t, server, protocol, hostThatAnswers(yes))
			assertFails(t, call(t, session, water(5)), "storage failed")
			assert.Empty(t, home.Calls())

			began := time.Now()
			assertDone(t, call(t, session, stop()))
			limit := 2 * time.Second // one for Prepare, and one for Run
			if protocol == newest {
				limit += time.Second // the approval comes in a call of its own, which prepares the stop again
			}
			assert.LessOrEqual(t, time.Since(began), limit)
			require.NoError(t, client.Wait(t.Context()))
			assert.Len(t, home.Activity(), 1)
		}
	})
}

func TestAStopsStateRunsOnlyThatStopAndSendsItEachTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		home := sandbox(t)
		session := connect(t, asking(t, home.Client()), newest, manualHost())
		state, declined := call(t, session, stop()).RequestState, call(t, session, stop()).RequestState
		assertFails(t, call(t, session, answering(stop(), declined, no)), "declined")
		assertFails(t, call(t, session, answering(stop(), declined, yes)), "declined")

		for _, broken := range []string{state + "~e30", state[:len(state)-9]} {
			assertFails(t, call(t, session, answering(stop(), broken, yes)), "unknown")
		}
		assert.Empty(t, home.Calls())

		for range 2 {
			assertDone(t, call(t, session, answering(stop(), state, yes)))
		}
		assert.Len(t, home.Calls(), 2)
	})
}

// editedState puts another ID into a call's state, with the digest that goes with it.
func editedState(t *testing.T, id string, params *mcp.CallToolParams) string {
	encoded, err := json.Marshal([]any{id, params.Name, params.Arguments})
	require.NoError(t, err)
	return fmt.Sprintf("%s.%x", id, sha256.Sum256(encoded))
}

func TestAStopsStateCannotAnswerAnotherRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		home := sandbox(t)
		home.AddZone("", "Roses & herbs")
		tools := toolset(t, home.Client(), agent.WithDeferredApproval())
		session := connect(t, casamcp.NewServer(tools), newest, manualHost())

		for _, other := range [][2]string{
			{"stop_irrigation_zone", `{"zone":"Roses & herbs"}`},
			{"run_irrigation_zone", `{"zone":"Lawn","minutes":5}`},
			{"create_expense", `{"amount":240,"category":"repairs"}`},
		} {
			out, err := tools.Call(t.Context(), other[0], []byte(other[1]))
			require.NoError(t, err)
			before := len(home.Activity())
			state := editedState(t, out.Pending.ID, stop())
			for _, answer := range []*mcp.ElicitResult{yes, no, nil} {
				assertFails(t, call(t, session, answering(stop(), state, answer)), "another call")
			}
			assert.Len(t, home.Activity(), before)

			out, err = tools.Approve(t.Context(), out.Pending.ID)
			require.NoError(t, err)
			require.NoError(t, out.Err, "the request was still open")
			assert.Len(t, home.Activity(), before+1)
		}
	})
}

func TestAStopWithAnUnknownIDStopsItsOwnZoneAndTakesNoKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		home := sandbox(t)
		client := home.Client(casa.WithStore(casa.NewMemoryStore(), "family"))
		session := connect(t, asking(t, client), newest, manualHost())
		const key = "5b0f3c1e-7a52-4d0b-9c65-0d2f6f1a8e11"
		assertDone(t, call(t, session, answering(stop(), editedState(t, key, stop()), yes)))
		require.Len(t, home.Calls(), 1)
		assert.JSONEq(t, `{"zone":"Lawn"}`, string(home.Calls()[0].Args))

		res, err := client.CreateTask(t.Context(), casa.CreateTaskArgs{Title: "Gutters"}, casa.WithIdempotencyKey(key))
		require.NoError(t, err)
		assert.False(t, res.Replayed)
	})
}

func TestAStopIsAnsweredWhetherTheStoreWorkedForItsFormOrForItsApproval(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		home, store := sandbox(t), casa.NewMemoryStore()
		up := connect(t, asking(t, home.Client(casa.WithStore(store, "family"))), newest, manualHost())
		cutOff := home.Client(casa.WithStore(failingStore{store, time.Hour}, "family"))
		down := connect(t, asking(t, cutOff), newest, manualHost())
		assertDone(t, call(t, down, answering(stop(), call(t, up, stop()).RequestState, yes)))
		assertDone(t, call(t, up, answering(stop(), call(t, down, stop()).RequestState, yes)))
		require.NoError(t, cutOff.Wait(t.Context()))
		assert.Len(t, home.Activity(), 2)
	})
}

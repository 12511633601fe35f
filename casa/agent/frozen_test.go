package agent_test

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

// The files in testdata are what releases stored, at the start of synctest's clock. They must never be edited.

type frozenStore struct {
	Pending, Approved, Declined string
	IDs                         map[string]string // of records by key, and of requests by what became of them
	Entries                     []casastore.Entry
}

func thaw(t *testing.T, name string) (frozen frozenStore, store *watchedStore) {
	require.NoError(t, json.Unmarshal(must(os.ReadFile("testdata/"+name)), &frozen))
	store = newWatchedStore()
	for _, e := range frozen.Entries {
		require.True(t, must(store.Put(t.Context(), "family", e, "")))
	}
	return frozen, store
}

func TestStoredRequestsOfVersion2Open(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv := sandbox(t)
		frozen, store := thaw(t, "store-v2.json")
		ts := replicas(t, srv, store)()
		assert.Equal(t, "expense", approve(t, ts, frozen.Approved).Result.Created.EntityType)
		require.ErrorIs(t, approve(t, ts, frozen.Declined).Err, agent.ErrDeclined)
		assert.True(t, call(t, ts, "create_task", task).Repeat)
		assert.Empty(t, srv.Calls())
		require.NoError(t, approve(t, ts, frozen.Pending).Err)
		assert.Equal(t, "drip", string(srv.Files()[0].Data))

		fresh := replicas(t, srv, casa.NewMemoryStore())(agent.WithFiles(receipts()))
		require.NoError(t, run(t, fresh, frozenRequest(t, "request-v2.json")).Err)
		assert.Equal(t, "Água & Gás <1>", srv.Records("expense")[0].Fields["payee"])
	})
}

var frozenAccounts = []string{"account-v0.2.0.json", "account-v0.3.0.json"}

func TestTheKeysOfAStoredAccountOpenWhole(t *testing.T) {
	for _, name := range frozenAccounts {
		synctest.Test(t, func(t *testing.T) {
			ctx, srv := t.Context(), sandbox(t)
			frozen, store := thaw(t, name)
			client, file := srv.Client(casa.WithStore(store, "family")), casa.WithAttachments(photo("a.jpg", "one"))
			bill := func(key string, cost float64, opts ...casa.CallOption) (*casa.Result, error) {
				return casa.Ensure(ctx, client, key, casa.CreateServiceArgs{Name: key, Cost: &cost}, opts...)
			}
			doubts := map[string]casa.WriteInDoubt{}
			for _, w := range must(client.WritesInDoubt(ctx)) {
				doubts[w.Tool] = w
			}
			require.Len(t, doubts, 3)
			assert.Equal(t, "update in doubt", doubts["update_service"].Key)

			assert.Equal(t, frozen.IDs["changed"], must(bill("changed", 4, file)).Created.ID)
			require.ErrorContains(t,
				casa.Adopt(ctx, client, "other", frozen.IDs["changed"], casa.CreateServiceArgs{Name: "a"}),
				`the key "changed"`)
			_, err := bill("file in doubt", 1, file)
			require.ErrorIs(t, err, casa.ErrOutcomeUnknown)
			require.NoError(t, client.SettleAsDone(ctx, doubts["attach_file"], ""))
			assert.True(t, must(bill("file in doubt", 1, file)).Replayed)
			due := casa.At(time.Date(2027, 3, 1, 9, 0, 0, 0, time.FixedZone("", -7*3600)))
			assert.True(t, must(casa.Ensure(ctx, client, "due", casa.CreateTaskArgs{Title: "Due", DueAt: due})).Replayed)
			spelled := json.RawMessage(`{"amount":40.0,"category":"repairs","payee":null}`)
			assert.True(t, must(client.Call(ctx, "create_expense", spelled, casa.WithIdempotencyKey("spelled"))).Replayed)
			assert.Empty(t, srv.Calls())

			must(bill("update in doubt", 3))
			assert.JSONEq(t, `{"cost":3,"service_id":"`+frozen.IDs["update in doubt"]+`"}`, lastArgs(srv))
			assert.False(t, store.holds(t, "ensure/"), "no entry is left for a past change")
		})
	}
}

func TestTheRequestsOfAStoredAccountOpenWhole(t *testing.T) {
	for _, name := range frozenAccounts {
		synctest.Test(t, func(t *testing.T) {
			srv := sandbox(t)
			frozen, store := thaw(t, name)
			ts := replicas(t, srv, store)()
			require.ErrorIs(t, approve(t, ts, frozen.IDs["declined after a yes"]).Err, agent.ErrDeclined)
			for request, status := range map[string]agent.Status{
				"its twin that ran": agent.StatusDone,
				"its open twin":     agent.StatusDone,
				"in doubt":          agent.StatusUnknown,
			} {
				out := approve(t, ts, frozen.IDs[request])
				assert.Equal(t, status, out.Status, request)
				assert.True(t, out.Repeat, request)
			}
			assert.Empty(t, srv.Calls())

			srv.Inject(casatest.Fault{Status: 408})
			assert.Equal(t, agent.StatusNotSent, approve(t, ts, frozen.IDs["pending"]).Status)
			for _, request := range []string{"stalled", "pending"} {
				assert.Equal(t, agent.StatusDone, approve(t, ts, frozen.IDs[request]).Status, request)
			}
			require.Len(t, srv.Files(), 2)
			assert.Equal(t, "drip", string(srv.Files()[0].Data))
		})
	}
}

func TestWhatV030AddedToAnAccountOpensWhole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, srv := t.Context(), sandbox(t)
		frozen, store := thaw(t, "account-v0.3.0.json")
		time.Sleep(time.Minute)
		ts := replicas(t, srv, store)(agent.WithFiles(receipts()))
		assert.Contains(t, approve(t, ts, frozen.IDs["declined with a reason"]).Text, "it was 204")
		require.ErrorIs(t, run(t, ts, frozenRequest(t, "request-v1.json")).Err, agent.ErrDeclined)
		require.ErrorIs(t, approve(t, ts, frozen.IDs["start before a stop"]).Err, casa.ErrStartWithdrawn)

		client := srv.Client(casa.WithStore(store, "family"), casa.WithHome("Lodge"))
		gutters := casa.CreateMaintenancePlanArgs{Title: "Gutters", EveryN: 6, Unit: "month"}
		assert.Equal(t, frozen.IDs["plan"], must(casa.Ensure(ctx, client, "plan", gutters, casa.WithPaused())).Created.ID)
		assert.True(t, must(client.CreateMaintenancePlan(ctx, gutters, casa.WithIdempotencyKey("plan"))).Replayed)
		assert.Contains(t, fmt.Sprint(must(client.WritesInDoubt(ctx))), "Cost: $3.00")
		_, err := srv.Client(casa.WithStore(store, "family"), casa.WithBaseURL("http://localhost:0")).KeyedWrites(ctx, "")
		require.ErrorContains(t, err, srv.URL)
		assert.Empty(t, srv.Calls())
	})
}

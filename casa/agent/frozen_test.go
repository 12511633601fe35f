package agent_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casasql"
	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

// The files in testdata are what releases stored, at the start of synctest's clock. They must never be edited.

type frozenStore struct {
	Pending, Approved, Declined string
	IDs                         map[string]string // of records by key, and of requests by what became of them
	Entries                     []casastore.Entry
}

// formerLabels maps the labels of requests in the older samples to those that the tests use.
var formerLabels = map[string]string{
	"declined after a yes": "denied after an approval",
	"its twin that ran":    "duplicate that ran",
	"its open twin":        "open duplicate",
}

// thaw reads a sample, and returns it with a store that holds its entries.
func thaw(t *testing.T, name string) (frozen frozenStore, store *watchedStore) {
	require.NoError(t, json.Unmarshal(must(os.ReadFile("testdata/"+name)), &frozen))
	for former, current := range formerLabels {
		if id, found := frozen.IDs[former]; found {
			frozen.IDs[current] = id
		}
	}
	store = newWatchedStore()
	for _, entry := range frozen.Entries {
		require.True(t, must(store.Put(t.Context(), "family", entry, "")))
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

var frozenAccounts = []string{"account-v0.2.0.json", "account-v0.3.0.json", "account-v0.4.0.json"}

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
			require.ErrorIs(t, approve(t, ts, frozen.IDs["denied after an approval"]).Err, agent.ErrDeclined)
			for request, status := range map[string]agent.Status{
				"duplicate that ran": agent.StatusDone,
				"open duplicate":     agent.StatusDone,
				"in doubt":           agent.StatusUnknown,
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

func TestACallThatAStoredAccountHasInDoubtIsNotRepeated(t *testing.T) {
	const inDoubt = `{"amount":240,"category":"repairs","payee":"b","files":["leak.jpg"]}`
	for _, name := range frozenAccounts {
		synctest.Test(t, func(t *testing.T) {
			srv := sandbox(t)
			_, store := thaw(t, name)
			time.Sleep(29 * 24 * time.Hour)
			file := agent.WithAttachments(photo("leak.jpg", "drip"))

			automatic := toolset(t, srv.Client(casa.WithStore(store, "family")), agent.WithoutApproval(), file)
			out := call(t, automatic, "create_expense", inDoubt)
			assert.Equal(t, agent.StatusUnknown, out.Status, name)
			assert.True(t, out.Repeat, name)

			request := ask(t, replicas(t, srv, store)(file), "create_expense", inDoubt)
			assert.Contains(t, request.Notice, "may have been done", name)
			assert.Empty(t, srv.Calls(), name)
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

// The keys of account-v0.4.0.json were written to SQLite and copied with CopyAccount. Its requests and its stop were
// then written to the copy.

func TestTheKeysThatV040AddedOpenWhole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, srv := t.Context(), sandbox(t)
		frozen, store := thaw(t, "account-v0.4.0.json")
		client := srv.Client(casa.WithStore(store, "family"))

		for _, title := range []string{"Descale ", "Descale"} {
			res := must(client.CreateTask(ctx, casa.CreateTaskArgs{Title: title}, casa.WithIdempotencyKey("trailing space")))
			assert.Equal(t, frozen.IDs["trailing space"], res.Created.ID)
		}

		require.NoError(t, client.RenameKey(ctx, "plna", "plan"), "the rename is known to have happened")
		gutters := casa.CreateMaintenancePlanArgs{Home: "Lodge", Title: "Gutters", EveryN: 6, Unit: "month"}
		assert.Equal(t, frozen.IDs["plan"], must(casa.Ensure(ctx, client, "plan", gutters, casa.WithPaused())).Created.ID)
		assert.True(t, must(client.CreateMaintenancePlan(ctx, gutters, casa.WithIdempotencyKey("plan"))).Replayed)
		assert.Empty(t, srv.Calls())

		began := time.Now()
		err := casa.Adopt(ctx, client, "other", frozen.IDs["adopted"], casa.CreateServiceArgs{})
		require.ErrorContains(t, err, `the key "adopted"`)
		assert.Zero(t, time.Since(began), "the stored lock is free")

		for _, key := range []string{"adopted", "remembered"} {
			must(casa.Ensure(ctx, client, key, casa.CreateServiceArgs{Name: "Water", Cost: new(40.0)}))
			assert.JSONEq(t, `{"cost":40,"name":"Water","service_id":"`+frozen.IDs[key]+`"}`, lastArgs(srv), key)
		}
	})
}

func TestTheRequestsThatV040AddedOpenWhole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv := sandbox(t)
		frozen, store := thaw(t, "account-v0.4.0.json")
		replica := replicas(t, srv, store)

		approved := approve(t, replica(), frozen.IDs["approved by an approver"])
		assert.Equal(t, agent.StatusDone, approved.Status)
		assert.True(t, approved.Repeat)
		denied := approve(t, replica(), frozen.IDs["denied by an approver"])
		require.ErrorIs(t, denied.Err, agent.ErrDeclined)
		assert.Contains(t, denied.Text, "it was 204")
		require.ErrorIs(t, approve(t, replica(), frozen.IDs["approver failed"]).Err, agent.ErrWithdrawn)

		// The same expense is pending with the date that it had in a time zone further east.
		west := replica(agent.WithLocation(time.FixedZone("west", -8*3600)))
		assert.Contains(t, ask(t, west, "create_expense", expense).Notice, "apart from its date")
		assert.Empty(t, srv.Calls())
	})
}

func TestTheStopThatV040StoredWithdrawsOnlyItsHomesStarts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv := casatest.NewServer(casatest.WithInMemory(), casatest.WithHomes("Lodge", "Villa"))
		defer srv.Close()
		srv.AddZone("Lodge", "Lawn")
		srv.AddZone("Villa", "Lawn")
		frozen, store := thaw(t, "account-v0.4.0.json")
		time.Sleep(time.Minute)

		client := srv.Client(casa.WithStore(store, "family"))
		start := casa.RunIrrigationZoneArgs{Home: "Lodge", Zone: "Lawn", Minutes: 10}
		_, err := client.RunIrrigationZone(t.Context(), start, casa.WithIdempotencyKey("withdrawn start"))
		require.ErrorIs(t, err, casa.ErrStartWithdrawn)

		// Both of these requests were approved before the stop, and could not be sent then.
		ts := replicas(t, srv, store)()
		require.ErrorIs(t, approve(t, ts, frozen.IDs["start before a stop"]).Err, casa.ErrStartWithdrawn)
		assert.Empty(t, srv.Calls())

		require.NoError(t, approve(t, ts, frozen.IDs["start in another home"]).Err)
		assert.Len(t, srv.Watering(), 1)
	})
}

func TestEntriesThatV040CopiedAreStillKnownAsCopies(t *testing.T) {
	ctx := t.Context()
	frozen, _ := thaw(t, "account-v0.4.0.json")
	db := must(sql.Open("sqlite", filepath.Join(t.TempDir(), "restored.db")))
	defer db.Close()
	restored := must(casasql.New(ctx, db))
	index := slices.IndexFunc(frozen.Entries, func(entry casastore.Entry) bool { return entry.Key == "key/changed" })
	copied := frozen.Entries[index]

	// The backup gets another value of the entry, and then the store is restored from the sample's copy.
	newer := copied
	newer.Version, newer.Value = "written by a client", []byte("newer")
	require.True(t, must(restored.Put(ctx, "family", newer, "")))
	backup := casa.NewMemoryStore()
	require.NoError(t, restored.CopyAccount(ctx, "family", backup))
	require.True(t, must(restored.Put(ctx, "family", copied, newer.Version)))

	require.ErrorIs(t, restored.CopyAccount(ctx, "family", backup), casasql.ErrCopyConflict)
}

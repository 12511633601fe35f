package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
	"github.com/casa-sdk/casa-go/examples/internal/bulk/bulktest"
	"github.com/casa-sdk/casa-go/examples/internal/exampletest"
)

const oldHouse = `{"floors": [{"name": "Ground floor", "rooms": [{"name": "Bed/study 50%"}]}],
	"appliances": [{"name": "Fogão", "purchase_price": 10, "warranty": {"provider": "Acme"}, "receipt": "a.txt"}]}`

// afterV010 leaves srv and a new folder as v0.1.0 would have, with the frozen journal as edit changes it.
func afterV010(t *testing.T, srv *casatest.Server, edit func(journal string) string) string {
	dir := t.TempDir()
	t.Setenv("CASA_HOME", casatest.DefaultHome)
	floor, err := srv.Client().CreateFloor(t.Context(), casa.CreateFloorArgs{Name: "Ground floor"})
	require.NoError(t, err)
	item, err := srv.Client().
		CreateInventoryItem(t.Context(), casa.CreateInventoryItemArgs{Name: "Fogão", PurchasePrice: new(10.0)})
	require.NoError(t, err)
	frozen, err := os.ReadFile("testdata/journal-v1.jsonl")
	require.NoError(t, err)
	here := strings.NewReplacer("https://casa.example", srv.URL, "floor-1", floor.Created.ID, "item-1", item.Created.ID)
	write(t, dir, "import-journal.jsonl", edit(here.Replace(string(frozen))))
	write(t, dir, "house.json", oldHouse)
	write(t, dir, "a.txt", "paid")
	return dir
}

// toolsSent leaves out the two calls of afterV010.
func toolsSent(srv *casatest.Server) []string { return writesTo(srv)[2:] }

// firstSync is what the first run sends after afterV010, whose journal holds no values.
var firstSync = []string{"update_floor", "create_room", "update_inventory_item"}

func TestAJournalIsTakenOverWhole(t *testing.T) {
	for name, edit := range map[string]func(string) string{
		"as it is":         func(j string) string { return j },
		"in NFD":           func(j string) string { return strings.ReplaceAll(j, "\u00e3", "a\u0303") },
		"cut by a crash":   func(j string) string { return j + `{"event":"done","step":"warr` + "\x00\x00" },
		"with no last end": strings.TrimSpace,
	} {
		exampletest.OnVirtualTime(t, func(t *testing.T, srv *casatest.Server) {
			t.Log(name)
			dir := afterV010(t, srv, edit)
			for range 2 {
				out, err := try(t, dir)
				require.ErrorContains(t, err, "examples/doubts -store")
				assert.Contains(t, out, `(key "import/warranty/fogão")`)
				assert.Equal(t, firstSync, toolsSent(srv))
			}
			assert.Equal(t, srv.Records("floor")[0].ID, srv.Records("room")[0].Fields["floor_id"])

			srv.Inject(casatest.Fault{Status: 403})
			bulktest.Settle(t, storeOf(dir))
			_, err := try(t, dir)
			require.ErrorIs(t, err, casa.ErrForbidden)
			write(t, dir, "house.json", strings.Replace(oldHouse, "10", "12", 1))
			_, err = try(t, dir)
			require.NoError(t, err)
			assert.Equal(t, []string{"create_warranty", "update_inventory_item", "create_warranty"}, toolsSent(srv)[3:])
			assert.Empty(t, srv.Files(), "the journal has the receipt as attached")
			assert.InDelta(t, 12, srv.Records("item")[0].Fields["purchase_price"], 0)
		})
	}
}

func TestAJournalThatDoesNotFitStopsTheRun(t *testing.T) {
	for _, c := range [][3]string{
		{`"version":1`, `"version":2`, "line 1 is not"},
		{`"event":"done"`, `"event":"dome"`, "line 3 is not"},
		{`"c5"}`, `"c5`, "line 11 is not"},
		{"Maple House", "Cabin", `belongs to the home "Cabin"`},
		{"127.0.0.1", "casa.example", "at http://casa.example"},
	} {
		srv := exampletest.Sandbox(t)
		dir := afterV010(t, srv, func(j string) string { return strings.Replace(j, c[0], c[1], 1) })
		_, err := try(t, dir)
		require.ErrorContains(t, err, c[2])
		assert.Empty(t, toolsSent(srv))
	}
}

func TestAJournalWithNoWriteBindsNoHome(t *testing.T) {
	exampletest.OnVirtualTime(t, func(t *testing.T, srv *casatest.Server) {
		dir := smallHouse(t)
		write(t, dir, "import-journal.jsonl", `{"version":1,"base_url":"https://casa.example","home":"Typo"}
{"event":"intent","step":"floor/ground floor","correlation_id":"c1"}
{"event":"not_done","step":"floor/ground floor","correlation_id":"c1"}
`)
		_, err := try(t, dir)
		require.NoError(t, err)
		assertSample(t, srv, 2)
	})
}

package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
	"github.com/casa-sdk/casa-go/examples/internal/exampletest"
)

func TestALostStoreIsRecovered(t *testing.T) {
	exampletest.OnVirtualTime(t, func(t *testing.T, srv *casatest.Server) {
		dir := smallHouse(t)
		sentBy(t, srv, dir)
		require.NoError(t, os.Remove(storeOf(dir)))
		out, err := try(t, dir)
		require.Error(t, err)
		assert.Contains(t, out, "run with -adopt")
		assert.Len(t, writesTo(srv), 12)

		// Both floors have a bedroom and a bathroom, so a person must tell those apart.
		out, err = try(t, "-adopt", dir)
		require.Error(t, err)
		assert.Contains(t, out, "Done: 8 of 12")
		assert.Contains(t, out, `pass -id "room/ground floor/bedroom=RECORD_ID"`)

		floors := map[any]string{}
		for _, floor := range srv.Records("floor") {
			floors[floor.ID] = floor.Fields["name"].(string)
		}
		var args []string
		for _, room := range srv.Records("room") {
			args = append(
				args,
				"-id",
				keyOf("room", floors[room.Fields["floor_id"]], room.Fields["name"].(string))+"="+room.ID,
			)
		}
		sentBy(t, srv, append(args, dir)...)
		assertSample(t, srv, 2)
		assert.Empty(t, sentBy(t, srv, dir))
	})
}

func TestARecordFromTheAppIsAdoptedOrLeftAlone(t *testing.T) {
	for flag, items := range map[string]int{"-adopt": 1, "-new=appliance/Frigde": 2} {
		exampletest.OnVirtualTime(t, func(t *testing.T, srv *casatest.Server) {
			_, err := srv.Client().CreateInventoryItem(t.Context(), casa.CreateInventoryItemArgs{Name: "Frigde"})
			require.NoError(t, err)
			dir := t.TempDir()
			write(t, dir, "house.json", typos)
			write(t, dir, "a.txt", "paid")
			sentBy(t, srv, flag, dir)

			require.Len(t, srv.Records("item"), items)
			item := srv.Records("item")[items-1]
			assert.InDelta(t, 10, item.Fields["purchase_price"], 0)
			assert.Equal(t, item.ID, srv.Records("warranty")[0].Fields["item_id"])
			assert.Equal(t, item.ID, srv.Files()[0].RecordID)
		})
	}
}

func TestAClearedPriceHasARemedy(t *testing.T) {
	exampletest.OnVirtualTime(t, func(t *testing.T, srv *casatest.Server) {
		dir := imported(t)
		write(t, dir, "house.json", strings.Replace(typos, `"purchase_price": 10`, `"make": "Bosch"`, 1))
		out, err := try(t, dir)
		require.Error(t, err)
		assert.Contains(t, out, "put its old value back, or empty it in the app and then run once with -id")
		assert.Equal(t, []string{"update_inventory_item"},
			sentBy(t, srv, "-id", "appliance/frigde="+srv.Records("item")[0].ID, dir))
		assert.Equal(t, "Bosch", srv.Records("item")[0].Fields["make"])
	})
}

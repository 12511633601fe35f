package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa/casatest"
	"github.com/casa-sdk/casa-go/examples/internal/exampletest"
	"github.com/casa-sdk/casa-go/internal/spec"
)

const typos = `{"floors": [{"name": "Grund", "rooms": [{"name": "Kichen"}, {"name": "Hall"}]}, {"name": "Grund 2", "rooms": [{"name": "Den"}]}],
	"appliances": [{"name": "Frigde", "purchase_price": 10, "warranty": {"provider": "Acme"}, "receipt": "a.txt"}]}`

// imported returns a folder whose house, typos, is in Casa.
func imported(t *testing.T) string {
	dir := t.TempDir()
	write(t, dir, "house.json", typos)
	write(t, dir, "a.txt", "paid")
	_, err := try(t, dir)
	require.NoError(t, err)
	return dir
}

// sentBy runs the import, which must succeed, and returns the tools that it called.
func sentBy(t *testing.T, srv *casatest.Server, args ...string) []string {
	t.Helper()
	before := len(writesTo(srv))
	out, err := try(t, args...)
	require.NoError(t, err, out)
	return writesTo(srv)[before:]
}

// writesTo returns the tool of each write that srv got.
func writesTo(srv *casatest.Server) (tools []string) {
	for _, call := range srv.Calls() {
		if spec.Lookup(call.Tool).Writes {
			tools = append(tools, call.Tool)
		}
	}
	return tools
}

func TestCorrectedNamesAreFollowed(t *testing.T) {
	exampletest.OnVirtualTime(t, func(t *testing.T, srv *casatest.Server) {
		dir := imported(t)
		write(t, dir, "house.json", strings.NewReplacer(
			`"Grund",`,
			`"Ground/0", "former_name": "Grund",`,
			`"Kichen"`,
			`"Kitchen", "former_name": "kichen"`,
			`"Frigde"`,
			`"Fridge", "former_name": "Frigde"`,
		).Replace(typos))
		out, err := try(t, "-dry-run", dir)
		require.NoError(t, err)
		assert.Contains(t, out, "Writes in all: 3")

		assert.Equal(t, []string{"update_floor", "update_room", "update_inventory_item"}, sentBy(t, srv, dir))
		assert.Equal(t, "Ground/0", srv.Records("floor")[0].Fields["name"])
		assert.Equal(t, "Kitchen", srv.Records("room")[0].Fields["name"])
		assert.Equal(t, "Fridge", srv.Records("item")[0].Fields["name"])
		assert.Empty(t, sentBy(t, srv, dir))

		write(
			t,
			dir,
			"house.json",
			strings.NewReplacer(`"Grund",`, `"Ground/0",`, "Kichen", "Kitchen", `"Frigde"`, `"Frigde"}, {"name": "Fridge"`).
				Replace(typos),
		)
		assert.Equal(t, []string{"create_inventory_item"}, sentBy(t, srv, dir))
	})
}

func TestTwoEntriesCannotClaimOneRecord(t *testing.T) {
	for _, entries := range []string{
		`{"name": "B", "former_name": "A"}, {"name": "a"}`,
		`{"name": "B", "former_name": "A"}, {"name": "C", "former_name": "A"}`,
	} {
		_, err := load(folderWith(`{"appliances": [` + entries + `]}`))
		assert.ErrorContains(t, err, `the former_name "A" is also`)
	}
}

func TestADeletedRecordIsMadeAnew(t *testing.T) {
	exampletest.OnVirtualTime(t, func(t *testing.T, srv *casatest.Server) {
		dir := imported(t)
		srv.DeleteRecord(srv.Records("warranty")[0].ID)
		srv.DeleteRecord(srv.Records("item")[0].ID)
		write(t, dir, "house.json", strings.Replace(typos, "10", "12", 1))
		out, err := try(t, dir)
		require.Error(t, err)
		assert.Contains(t, out, `deleted in the app, run once with -forget "import/appliance/frigde"`)

		_, err = try(t, "-forget", "Frigde", dir)
		require.ErrorContains(t, err, "has no key")
		assert.Empty(t, sentBy(t, srv, "-dry-run", "-forget", "appliance/Frigde", dir))
		assert.Empty(t, sentBy(t, srv, "-forget", "import/appliance/frigde", dir))
		out, err = try(t, dir)
		require.Error(t, err)
		assert.Contains(t, out, `run once with -forget "import/warranty/frigde"`)
		assert.Empty(t, sentBy(t, srv, "-forget", "warranty/frigde", dir))
		assert.Equal(t, []string{"create_warranty"}, sentBy(t, srv, dir))

		require.Len(t, srv.Records("item"), 1)
		item := srv.Records("item")[0].ID
		assert.Equal(t, item, srv.Records("warranty")[0].Fields["item_id"])
		assert.Equal(t, item, srv.Files()[len(srv.Files())-1].RecordID)
	})
}

func TestARenamedHomeIsFollowed(t *testing.T) {
	exampletest.OnVirtualTime(t, func(t *testing.T, srv *casatest.Server) {
		dir := imported(t)
		_, err := try(t, "-former-home", "", dir)
		require.ErrorContains(t, err, "set CASA_HOME")
		t.Setenv("CASA_HOME", casatest.DefaultHome)
		_, err = try(t, dir)
		require.ErrorContains(t, err, `-former-home ""`)
		assert.Empty(t, sentBy(t, srv, "-former-home", "", dir))
		write(t, dir, "house.json", strings.Replace(typos, "10", "12", 1))
		assert.Equal(t, []string{"update_inventory_item"}, sentBy(t, srv, dir))
	})
}

func TestAJournalsKeysCanBeRepaired(t *testing.T) {
	exampletest.OnVirtualTime(t, func(t *testing.T, srv *casatest.Server) {
		dir := afterV010(t, srv, func(j string) string {
			return strings.Replace(
				j,
				"Maple House",
				"Old name",
				1,
			) + `{"event":"not_done","step":"warranty/fogão","correlation_id":"c6"}` + "\n"
		})
		house := strings.Replace(oldHouse, `"warranty": {"provider": "Acme"}, `, "", 1)
		write(t, dir, "house.json", strings.Replace(house, `"Fogão"`, `"Stove", "former_name": "Fogão"`, 1))
		out, err := try(t, "-dry-run", "-former-home", "Old name", dir)
		require.NoError(t, err)
		assert.Contains(t, out, "Writes in all: 3")
		assert.NoFileExists(t, filepath.Join(dir, "import-journal.db"))

		assert.Equal(t, firstSync, sentBy(t, srv, "-former-home", "Old name", dir))
		assert.Equal(t, "Stove", srv.Records("item")[0].Fields["name"])

		srv.DeleteRecord(srv.Records("item")[0].ID)
		sentBy(t, srv, "-forget", "appliance/stove", dir)
		assert.Equal(t, []string{"create_inventory_item", "attach_file"}, sentBy(t, srv, dir))
	})
}

func TestADryRunLeavesTheJournalToBeTakenOver(t *testing.T) {
	exampletest.OnVirtualTime(t, func(t *testing.T, srv *casatest.Server) {
		dir := afterV010(t, srv, func(j string) string { return j })
		_, err := try(t, "-journal", filepath.Join(dir, "none.jsonl"), "-store", storeOf(dir), "-forget", "floor/x", dir)
		require.ErrorContains(t, err, "has no key") // and there is now an empty store
		before, err := os.ReadFile(storeOf(dir))
		require.NoError(t, err)
		out, _ := try(t, "-dry-run", dir)
		assert.Contains(t, out, "Writes in all: 3")
		after, err := os.ReadFile(storeOf(dir))
		require.NoError(t, err)
		assert.Equal(t, before, after)

		t.Setenv("CASA_KEY", srv.Key)
		out, _ = try(t, "-real", dir)
		assert.Contains(t, out, "Took over 4 writes")
		assert.Equal(t, firstSync, toolsSent(srv))
	})
}

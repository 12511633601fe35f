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
)

// smallHouse stays under the 60 calls a minute of a client that is pointed at a URL.
func smallHouse(t *testing.T) string {
	folder, err := sample(2)
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, folder))
	return dir
}

func try(t *testing.T, args ...string) (string, error) {
	var out strings.Builder
	err := run(t.Context(), args, &out)
	return out.String(), err
}

func TestSample(t *testing.T) {
	exampletest.Point(t, "", "")
	out, err := try(t)
	require.NoError(t, err)
	assert.Contains(t, out, "Done: 606 of 606")
}

func TestSandboxKeepsNoJournal(t *testing.T) {
	exampletest.Point(t, "", "")
	dir := smallHouse(t)
	for _, args := range [][]string{{dir}, {"-journal", filepath.Join(dir, "mine"), dir}} {
		_, err := try(t, args...)
		require.NoError(t, err)
	}
	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, files, 2)
}

func TestSampleOnAnAccountResumes(t *testing.T) {
	for _, variable := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(variable, t.TempDir())
	}
	srv := exampletest.Sandbox(t)
	for range 2 {
		srv.Inject(casatest.Fault{Tool: "create_inventory_item", Status: 401})
		_, err := try(t)
		require.Error(t, err)
	}
	assertSample(t, srv, 0)
}

func TestPersonSettles(t *testing.T) {
	srv, dir := exampletest.Sandbox(t), smallHouse(t)
	srv.Inject(casatest.Fault{Tool: "create_floor", LoseRequest: true})
	srv.Inject(casatest.Fault{Tool: "create_inventory_item", LoseReply: true})
	for range 2 {
		out, err := try(t, dir)
		require.ErrorContains(t, err, "-not-there")
		assert.Contains(t, out, "in doubt: floor/ground floor, correlation ID "+srv.Calls()[0].CorrelationID)
		assert.Contains(t, out, "skipped: receipt/lamp 1 waits for appliance/lamp 1")
		assert.Len(t, srv.Calls(), 8)
	}
	lamp := srv.Records("item")[0]
	out, err := try(t, "-not-there", srv.Calls()[0].CorrelationID, "-found", lamp.CorrelationID, dir)
	require.Error(t, err)
	assert.Contains(t, out, "needs the id of appliance/lamp 1")
	_, err = try(t, "-found", lamp.CorrelationID+"="+lamp.ID, dir)
	require.NoError(t, err)
	assertSample(t, srv, 2)
}

func TestRefusalsAndOutages(t *testing.T) {
	srv := exampletest.Sandbox(t)
	srv.Deny("", "tools.warranty", "create")
	out, err := try(t, smallHouse(t))
	require.Error(t, err)
	assert.Contains(t, out, "not done: warranty/fan 1: Casa refused")
	assert.Contains(t, out, "Done: 10 of 12")

	srv.Inject(casatest.Fault{Status: 503, Times: casatest.Always})
	out, err = try(t, smallHouse(t))
	require.ErrorContains(t, err, "in a row")
	assert.Equal(t, maxUnanswered, strings.Count(out, "in doubt: "))
}

func TestEditsRepeatNothing(t *testing.T) {
	srv, dir := exampletest.Sandbox(t), smallHouse(t)
	edit := func(appliances string, flags ...string) error {
		write(t, filepath.Join(dir, "house.json"), `{"appliances": [`+appliances+`]}`)
		_, err := try(t, append(flags, dir)...)
		return err
	}
	require.ErrorContains(t, edit(`{"name": "A"}, {"name": "B", "receipt": "gone.pdf"}`), "gone.pdf")
	assert.Empty(t, srv.Calls())
	require.NoError(t, edit(`{"name": "A"}, {"name": "B"}`))
	require.NoError(t, edit(`{"name": "C"}, {"name": "b", "receipt": "receipts/Fan 1.txt"}, {"name": "A"}`))
	assert.Len(t, srv.Calls(), 4)
	assert.Len(t, srv.Files(), 1)

	require.ErrorContains(t, edit(`{"name": "Renamed"}`), "appliance/a")
	assert.Len(t, srv.Calls(), 4)
	require.NoError(t, edit(`{"name": "Renamed"}`, "-allow-removed"))
	assert.Len(t, srv.Calls(), 5)
}

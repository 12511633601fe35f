package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
	"github.com/casa-sdk/casa-go/examples/internal/bulk/bulktest"
	"github.com/casa-sdk/casa-go/examples/internal/exampletest"
)

func smallHouse(t *testing.T) string {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, sample(2)))
	return dir
}

func write(t *testing.T, dir, name, text string) {
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
}

func storeOf(dir string) string { return filepath.Join(dir, "import-journal.db") }

func try(t *testing.T, args ...string) (string, error) {
	var out strings.Builder
	err := run(t.Context(), args, &out)
	return out.String(), err
}

// assertSample checks that each record of the sample exists once, under its parent.
func assertSample(t *testing.T, srv *casatest.Server, appliances int) {
	t.Helper()
	require.Len(t, srv.Records("floor"), 2)
	require.Len(t, srv.Records("item"), appliances)
	var want, got []string
	for _, f := range srv.Records("floor") {
		want = append(want, f.ID+" Bedroom", f.ID+" Bathroom")
	}
	for _, item := range srv.Records("item") {
		want = append(want, item.ID+" warranty", fmt.Sprintf("%s A sample receipt for %s.\n", item.ID, item.Fields["name"]))
	}
	for _, r := range srv.Records("room") {
		got = append(got, fmt.Sprintf("%s %s", r.Fields["floor_id"], r.Fields["name"]))
	}
	for _, w := range srv.Records("warranty") {
		got = append(got, fmt.Sprintf("%s warranty", w.Fields["item_id"]))
	}
	for _, f := range srv.Files() {
		got = append(got, f.RecordID+" "+string(f.Data))
	}
	assert.ElementsMatch(t, want, got)
}

func TestTheBuiltInSandboxKeepsNothing(t *testing.T) {
	exampletest.Point(t, "", "")
	out, err := try(t)
	require.NoError(t, err)
	assert.Contains(t, out, "Done: 606 of 606")

	dir := smallHouse(t)
	_, err = try(t, dir)
	require.NoError(t, err)
	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, files, 2)
}

func TestHelpAndReal(t *testing.T) {
	exampletest.OnVirtualTime(t, func(t *testing.T, srv *casatest.Server) {
		dir := smallHouse(t)
		out, err := try(t, dir, "-h")
		require.ErrorIs(t, err, flag.ErrHelp)
		assert.Contains(t, out, `"appliances"`)
		_, err = try(t, "-real", dir)
		require.ErrorContains(t, err, "CASA_KEY")
		assert.Empty(t, writesTo(srv))

		t.Setenv("CASA_SANDBOX_KEY", "")
		t.Setenv("CASA_KEY", srv.Key)
		bulktest.Type(t, "no\n")
		out, err = try(t, "-real", dir)
		require.ErrorContains(t, err, "nothing was sent")
		assert.Contains(t, out, "Writes in all: 12")
		assert.NotContains(t, out, "Done")
		assert.Empty(t, writesTo(srv))

		bulktest.Type(t, "yes\n")
		for _, key := range []string{srv.Key, srv.NewKey()} {
			t.Setenv("CASA_KEY", key)
			_, err = try(t, "-real", dir)
			require.NoError(t, err)
		}
		assertSample(t, srv, 2)
	})
}

func TestSampleOnAnAccountResumes(t *testing.T) {
	exampletest.OnVirtualTime(t, func(t *testing.T, srv *casatest.Server) {
		for _, variable := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
			t.Setenv(variable, t.TempDir())
		}
		for range 2 {
			srv.Inject(casatest.Fault{Tool: "create_inventory_item", Status: 401})
			_, err := try(t)
			require.Error(t, err)
		}
		assertSample(t, srv, 0)
	})
}

func TestPersonSettles(t *testing.T) {
	exampletest.OnVirtualTime(t, func(t *testing.T, srv *casatest.Server) {
		dir := smallHouse(t)
		srv.Inject(casatest.Fault{Tool: "create_floor", LoseRequest: true})
		srv.Inject(casatest.Fault{Tool: "create_inventory_item", LoseReply: true})
		for range 2 {
			out, err := try(t, dir)
			require.ErrorContains(t, err, "examples/doubts -store")
			assert.Contains(t, out, `"Ground floor" (key "import/floor/ground floor")`)
			assert.Contains(t, out, "skipped: receipt/lamp 1 waits for appliance/lamp 1")
			assert.Len(t, writesTo(srv), 8)
		}
		lamp := srv.Records("item")[0]
		bulktest.Settle(t, storeOf(dir), lamp.CorrelationID)
		out, err := try(t, dir)
		require.Error(t, err)
		assert.Contains(t, out, `pass -id "appliance/lamp 1=RECORD_ID"`)
		_, err = try(t, "-id", "lamp 1="+lamp.ID, dir)
		require.ErrorContains(t, err, "no entry")
		_, err = try(t, "-id", "appliance/lamp 1="+srv.Records("item")[1].ID, dir)
		require.ErrorContains(t, err, "belongs to the key")
		for range 2 {
			_, err = try(t, "-id", "appliance/Lamp 1="+lamp.ID, dir)
			require.NoError(t, err)
		}
		assertSample(t, srv, 2)
	})
}

func TestRefusalsAndOutages(t *testing.T) {
	exampletest.OnVirtualTime(t, func(t *testing.T, srv *casatest.Server) {
		srv.Deny("", "tools.warranty", "create")
		out, err := try(t, smallHouse(t))
		require.Error(t, err)
		assert.Contains(t, out, "not done: warranty/fan 1: casa: create_warranty was refused")
		assert.Contains(t, out, "Done: 10 of 12")
	})
	exampletest.OnVirtualTime(t, func(t *testing.T, srv *casatest.Server) {
		dir := smallHouse(t)
		srv.Inject(casatest.Fault{Status: 503, Times: casatest.Always})
		out, err := try(t, dir)
		require.ErrorIs(t, err, casa.ErrUnavailable)
		require.ErrorContains(t, err, "safe to run again")
		assert.LessOrEqual(t, strings.Count(out, "in doubt: "), 5)
		srv.ClearFaults()
		_, err = try(t, dir)
		require.NotErrorIs(t, err, casa.ErrUnavailable, "old doubts are no outage")
	})
}

func TestEditsRepeatNothing(t *testing.T) {
	exampletest.OnVirtualTime(t, func(t *testing.T, srv *casatest.Server) {
		dir := smallHouse(t)
		edit := func(appliances string, flags ...string) error {
			write(t, dir, "house.json", `{"appliances": [`+appliances+`]}`)
			_, err := try(t, append(flags, dir)...)
			return err
		}
		require.ErrorContains(t, edit(`{"name": "A"}, {"name": "B", "receipt": "gone.pdf"}`), "gone.pdf")
		assert.Empty(t, writesTo(srv))
		require.NoError(t, edit(`{"name": "Fog\u00e3o"}, {"name": "B", "purchase_price": 10}`))
		require.NoError(
			t,
			edit(
				`{"name": "C"}, {"name": "B", "purchase_price": 12, "receipt": "receipts/Fan 1.txt"}, {"name": "Foga\u0303o"}`,
			),
		)
		assert.Len(t, writesTo(srv), 5)
		assert.Len(t, srv.Files(), 1)
		assert.InDelta(t, 12, srv.Records("item")[1].Fields["purchase_price"], 0)

		require.ErrorContains(t, edit(`{"name": "Renamed"}`), "appliance/b")
		assert.Len(t, writesTo(srv), 5)
		require.NoError(t, edit(`{"name": "Renamed"}`, "-allow-removed"))
		assert.Len(t, writesTo(srv), 6)
	})
}

func TestOnlyAWriteBindsTheHome(t *testing.T) {
	exampletest.OnVirtualTime(t, func(t *testing.T, srv *casatest.Server) {
		dir := smallHouse(t)
		for _, c := range [][2]string{{"No such home", "not finished"}, {"Town", ""}, {"Cabin", `went into the home "Town"`}} {
			t.Setenv("CASA_HOME", c[0])
			if _, err := try(t, dir); c[1] == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, c[1])
			}
		}
		assertSample(t, srv, 2)
	}, casatest.WithHomes("Town", "Cabin"))
}

func TestAnInterruptLetsTheWriteInFlightFinish(t *testing.T) {
	srv, dir := exampletest.Sandbox(t), smallHouse(t)
	interrupts := make(chan context.CancelFunc, 1)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if bytes.Contains(body, []byte(`"create_`)) || bytes.Contains(body, []byte(`"attach_file"`)) {
			(<-interrupts)()
		}
		srv.ServeHTTP(w, r)
	}))
	defer front.Close()
	exampletest.Point(t, front.URL, srv.Key)
	for i := range 12 {
		ctx, interrupt := context.WithCancel(t.Context())
		interrupts <- interrupt
		if err := run(ctx, []string{dir}, io.Discard); err != nil {
			require.NotContains(t, err.Error(), "in doubt")
		}
		require.Len(t, writesTo(srv), i+1)
	}
	assertSample(t, srv, 2)
}

func TestOneBrokenToolDoesNotStopTheOthers(t *testing.T) {
	exampletest.OnVirtualTime(t, func(t *testing.T, srv *casatest.Server) {
		dir := t.TempDir()
		require.NoError(t, os.CopyFS(dir, sample(6)))
		srv.Inject(casatest.Fault{Tool: "create_warranty", Status: 500, Times: casatest.Always})
		out, err := try(t, dir)
		require.ErrorIs(t, err, casa.ErrUnavailable)
		assert.Contains(t, out, "because Casa's create_warranty is failing")
		assert.Len(t, srv.Records("item"), 6)
		assert.Len(t, srv.Files(), 6)
	})
}

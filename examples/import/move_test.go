package main

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa/casatest"
)

var errCrash = errors.New("crash")

// crashFile keeps only what is synced, and dies at a chosen line.
type crashFile struct {
	syncFile
	pending []byte
	lines   int // how many are written before the crash
	rng     *rand.Rand
}

func (f *crashFile) Write(p []byte) (int, error) {
	f.pending = append(f.pending, p...)
	return len(p), nil
}

func (f *crashFile) Sync() error {
	line := f.pending
	f.pending = nil
	if f.lines--; f.lines >= 0 {
		_, err := f.syncFile.Write(line)
		return err
	}
	// None of an outcome is a crash just after the send, and all of an intent one just before.
	cuts := []int{0, f.rng.IntN(len(line)), len(line) - 1, len(line)}
	_, err := f.syncFile.Write(line[:cuts[f.rng.IntN(len(cuts))]])
	return errors.Join(errCrash, err)
}

// lookUp plays the person who searches Activity for a write in doubt.
func lookUp(srv *casatest.Server, correlationID string) entry {
	verdict := entry{Event: notDone, CorrelationID: correlationID}
	for _, a := range srv.Activity() {
		if a.CorrelationID == correlationID {
			verdict.Event = done
		}
	}
	for _, r := range append(srv.Records("floor"), srv.Records("item")...) {
		if r.CorrelationID == correlationID {
			verdict.ID = r.ID
		}
	}
	return verdict
}

// assertSample checks that each record of the sample exists once, under its parent.
func assertSample(t *testing.T, srv *casatest.Server, appliances int) {
	t.Helper()
	require.Len(t, srv.Records("floor"), 2)
	require.Len(t, srv.Records("item"), appliances)
	var want, got []string
	names := map[any]bool{}
	for _, f := range srv.Records("floor") {
		names[f.Fields["name"]] = true
		want = append(want, f.ID+" Bedroom", f.ID+" Bathroom")
	}
	for _, item := range srv.Records("item") {
		names[item.Fields["name"]] = true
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
	assert.Len(t, names, 2+appliances)
	assert.ElementsMatch(t, want, got)
}

func TestCrashAnywhere(t *testing.T) {
	const appliances = 6
	faults := []casatest.Fault{{LoseReply: true}, {LoseReply: true, Status: 502}, {LoseRequest: true}, {Status: 503}, {Status: 401}}
	for seed := range uint64(25) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			rng := rand.New(rand.NewPCG(seed, 0))
			srv := casatest.NewServer()
			defer srv.Close()
			client, path := srv.Client(), journalPath(t)
			folder, err := sample(appliances)
			require.NoError(t, err)
			steps, err := load(folder)
			require.NoError(t, err)

			attempt := func(j *journal) error {
				for _, s := range steps {
					// The person does not always settle before running again.
					if e := j.steps[s.key]; e.Event == intent && rng.IntN(3) > 0 {
						if err := j.settle(lookUp(srv, e.CorrelationID)); err != nil {
							return err
						}
					}
				}
				return errors.Join(move(t.Context(), client, steps, j, io.Discard), report(steps, j, io.Discard))
			}
			for runs, finished := 0, false; !finished; runs++ {
				require.Less(t, runs, 500, "the import never ends")
				if rng.IntN(3) == 0 {
					srv.Inject(faults[rng.IntN(len(faults))])
				}
				j, err := openJournal(path, srv.URL, "")
				require.NoError(t, err)
				j.file = &crashFile{syncFile: j.file, lines: rng.IntN(8), rng: rng}
				finished = attempt(j) == nil
				require.NoError(t, j.Close())
			}
			assertSample(t, srv, appliances)
		})
	}
}

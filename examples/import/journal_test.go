package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const testURL, testHome = "https://casa.example", "Maple House"

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func write(t *testing.T, path, text string) string {
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func journalPath(t *testing.T) string { return filepath.Join(t.TempDir(), "journal.jsonl") }

func TestVersion1OpensWhole(t *testing.T) {
	v1 := read(t, "testdata/journal-v1.jsonl")
	path := write(t, journalPath(t), v1)
	j, err := openJournal(path, testURL, testHome)
	require.NoError(t, err)
	defer j.Close()
	assert.Equal(t, v1, read(t, path))
	assert.Len(t, j.writes, 6)

	steps, err := load(folderWith(`{"floors": [{"name": " Ground  Floor", "rooms": [{"name": "Bed/Study 50%"}]}],
		"appliances": [{"name": "FOGÃO", "warranty": {"provider": "Acme"}, "receipt": "a.txt"}]}`))
	require.NoError(t, err)
	var got []entry
	for _, s := range steps {
		e := j.steps[s.key]
		e.Step = ""
		got = append(got, e)
	}
	assert.Equal(t, []entry{
		{Event: done, CorrelationID: "c1", ID: "floor-1"},
		{Event: notDone, CorrelationID: "c2", Reason: "Casa refused: no."},
		{Event: done, CorrelationID: "c4", ID: "item-1", ByPerson: true},
		{Event: intent, CorrelationID: "c6"},
		{Event: done, CorrelationID: "c5"},
	}, got)
}

func TestTornLastLine(t *testing.T) {
	v1 := read(t, "testdata/journal-v1.jsonl")
	for line := range bytes.Lines([]byte(v1)) {
		for n := range len(line) - 1 {
			assert.True(t, torn(line[:n]), "%q", line[:n])
		}
	}
	head := v1[:strings.Index(v1, "\n")+1]
	for _, c := range [][2]string{
		{"", head},
		{head[:20], head},
		{v1 + `{"event":"do`, v1},
		{v1 + "{\"eve\x00\x00", v1},
		{v1 + "\x00\x00", v1},
		{strings.TrimSpace(v1), v1}, // an editor may drop the newline of an intent that was sent
	} {
		path := write(t, journalPath(t), c[0])
		j, err := openJournal(path, testURL, testHome)
		require.NoError(t, err)
		require.NoError(t, j.Close())
		assert.Equal(t, c[1], read(t, path))
	}
}

func TestBadJournalIsLeftAlone(t *testing.T) {
	v1 := read(t, "testdata/journal-v1.jsonl")
	swap := func(old, text string) string { return strings.Replace(v1, old, text, 1) }
	for text, want := range map[string]string{
		swap(`"version":1`, `"version":2`) + `{"torn`: "version 2",
		swap("Maple", "Oak"):                          `belongs to the home "Oak House"`,
		swap("casa.example", "other.example"):         "at https://other.example",
		"my notes":                                    "not a journal",
		swap(`"c1"}`, `"c1"`):                         "line 2: it is corrupt",
		swap(`"c1"}`+"\n", `"c1"}`):                   "line 2: it is corrupt",
		swap("ground", "grounb"):                      "line 3: it is corrupt",
		swap(`"id"`, `"ib"`):                          "line 3: it is corrupt",
		swap(`"not_done"`, `"maybe"`):                 "line 5: it is corrupt",
		swap(`"c6"}`, `"c6"]`):                        "line 13: it is corrupt",
		v1 + "\n":                                     "line 14: it is corrupt",
		v1 + `{"event":"intent","step":"floor/ground floor","correlation_id":"c7"}`: "line 14: it is corrupt",
	} {
		path := write(t, journalPath(t), text)
		_, err := openJournal(path, testURL, testHome)
		require.ErrorContains(t, err, want)
		assert.Equal(t, text, read(t, path))
	}
}

func TestOneRunAtATime(t *testing.T) {
	path := journalPath(t)
	j, err := openJournal(path, testURL, testHome)
	require.NoError(t, err)
	_, err = openJournal(path, testURL, testHome)
	require.ErrorContains(t, err, "another import")
	require.NoError(t, j.Close())
	j, err = openJournal(path, testURL, testHome)
	require.NoError(t, err)
	require.NoError(t, j.Close())
}

func TestSettle(t *testing.T) {
	j, err := openJournal(write(t, journalPath(t), read(t, "testdata/journal-v1.jsonl")), testURL, testHome)
	require.NoError(t, err)
	defer j.Close()
	require.ErrorContains(t, j.settle(entry{Event: done, CorrelationID: "c9"}), "no write")
	require.ErrorContains(t, j.settle(entry{Event: notDone, CorrelationID: "c1"}), "already recorded as done")
	require.ErrorContains(t, j.settle(entry{Event: done, CorrelationID: "c1", ID: "other"}), "already recorded as done")
	require.NoError(t, j.settle(entry{Event: done, CorrelationID: "c4", ID: "item-2"}))
	assert.Equal(t, "item-2", j.steps["appliance/fogão"].ID)

	// The same flag again must not settle the next attempt.
	notThere := entry{Event: notDone, CorrelationID: "c6"}
	require.NoError(t, j.settle(notThere))
	require.NoError(t, j.record(entry{Event: intent, Step: "warranty/fogão", CorrelationID: "c7"}))
	require.NoError(t, j.settle(notThere))
	assert.Equal(t, intent, j.steps["warranty/fogão"].Event)
}

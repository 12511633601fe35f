package casatest_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

// These tests keep the sandbox from telling a caller more than Casa's guide promises.

func TestActivityCannotIdentifyAWrite(t *testing.T) {
	a := open(t)
	a.call("create_service", `{"name":"Pool care","status":"paused"}`, casa.WithCorrelationID("run-42"),
		casa.WithOwnerConfirmed())
	entry, list := a.Activity()[0], a.do("list_recent_activity", `{}`)
	assert.Equal(t, "run-42", entry.CorrelationID)
	assert.Contains(t, list, entry.ID)
	for _, hidden := range []string{"run-42", "confirmed", "Pool care", a.Records("service")[0].ID} {
		assert.NotContains(t, list, hidden)
	}
}

func TestANoteIsListedOnlyInPart(t *testing.T) {
	a := open(t, casatest.WithHousehold())
	assert.Contains(t, a.do("list_notes", `{}`), "The main valve")
	assert.NotContains(t, a.do("list_notes", `{}`), "clockwise")
}

func TestAListHasOneRecordALine(t *testing.T) {
	a := open(t)
	id := a.create("create_task", `{"title":"Paint\r\n- task 1; title: the\u2028fence","priority":"low"}`)
	_, records, _ := strings.Cut(a.do("list_tasks", `{}`), "\n")
	assert.Equal(t, "- task "+id+"; title: Paint - task 1; title: the fence; status: open; priority: low", records)
}

func TestFilesAreStoredOnlyWithRecordsThatAttachFileLists(t *testing.T) {
	a := open(t)
	task := a.call("create_task", `{"title":"a"}`, a.file("kept.txt", "a")).Created.ID
	for tool, args := range map[string]string{
		"create_folder": `{"name":"a"}`, "create_note": `{"body":"a"}`, "create_floor": `{"name":"a"}`,
		"create_room":           `{"name":"a"}`,
		"create_calendar_event": `{"title":"a","starts_at":"2030-01-01"}`,
		"update_task":           `{"task_id":"` + task + `","title":"b"}`, "list_tasks": `{}`,
	} {
		_, answer := send(t, a.Server, a.Key, "tools",
			`{"tool":"`+tool+`","args":`+args+
				`,"attachments":[{"filename":"lost.txt","mimeType":"text/plain","data":"YQ=="}]}`)
		var res struct{ OK bool }
		require.NoError(t, json.Unmarshal([]byte(answer), &res))
		assert.True(t, res.OK, answer)
		assert.NotContains(t, answer, "lost.txt")
	}
	require.Len(t, a.Files(), 1)
	assert.Equal(t, task, a.Files()[0].RecordID)
}

func TestAHomeMustBeNamedExactly(t *testing.T) {
	a := open(t, casatest.WithHomes("Maple", "Lake"))
	for _, args := range []string{`{}`, `{"home":"lake"}`} {
		assert.NotContains(t, a.refuses("list_tasks", "%s", args), "Maple")
	}
}

func TestTheOnlyZoneMustStillBeNamed(t *testing.T) {
	a := open(t)
	a.AddZone("", "Lawn")
	send(t, a.Server, a.Key, "tools", `{"tool":"run_irrigation_zone","args":{"minutes":5}}`)
	assert.Empty(t, a.Watering())
}

func TestARepeatedSuggestionIsKeptTwice(t *testing.T) {
	a := open(t)
	for range 2 {
		_, err := a.client.SuggestMemory(t.Context(), casa.SuggestMemoryArgs{Suggestion: "Water early."})
		require.NoError(t, err)
	}
	assert.Len(t, a.Records("memory"), 2)
}

func TestARenamedHomeKeepsItsRecordsAndForgetsItsOldName(t *testing.T) {
	a := open(t, casatest.WithHomes("Oak", "Lake"))
	id := a.create("create_task", `{"home":"Oak","title":"Paint"}`)
	a.create("create_task", `{"home":"Lake","title":"Row"}`)
	a.RenameHome("Oak", "Elm")

	assert.NotContains(t, a.refuses("list_tasks", `{"home":"Oak"}`), "Elm")
	assert.Contains(t, a.do("list_tasks", `{"home":"Elm"}`), id)
	assert.Equal(t, "Elm", a.Records("task")[0].Home)
	assert.Equal(t, "Lake", a.Records("task")[1].Home)
	assert.Panics(t, func() { a.RenameHome("Elm", "Lake") })
	assert.Panics(t, func() { a.RenameHome("Elm", " ") })
	assert.Panics(t, func() { a.RenameHome("Oak", "Ash") })
}

package casa_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

func rowID(n int) string { return fmt.Sprintf("%08x-aaaa-4bbb-8ccc-0123456789ab", n) }

// listAnswer returns a tool's answer, with ids in place of <1>, <2> and <3>.
func listAnswer(tool, text string) *casa.Result {
	text = strings.NewReplacer("<1>", rowID(1), "<2>", rowID(2), "<3>", rowID(3)).Replace(text)
	return &casa.Result{OK: true, Tool: tool, Text: text}
}

func TestFindReadsCommonWordings(t *testing.T) {
	for _, text := range []string{
		"Found 2 in Oak.\n- task <2>; title: Water softener; status: open\n- task <1>; title: Water; status: open",
		"- task <1>; title: Water;\n- task <2>; title: Water (hot);",
		"- task <1>; title: Water; room: Hall\n- task <2>; title: Paint; room: Water",
		"- task <1>; title: Water\n- task <2>; title: Water, gas and power\n- task <3>; title: Water; gas",
		"Tasks:\r\n* \"Water softener\" (id <2>)\r\n* \"Water\" (id <1>)\r\n",
		"• “Water” [<1>]\n• “Water, hot” [<2>]",
		"1. **Water** — open (`<1>`)\n2. **Hot water** — open (`<2>`)",
		"- Water (id: <1>) — open, high\n- Water softener (id: <2>) — open, low",
		"- Water — open, due 1 Oct (ID: <1>)\n- Hot water — open (ID: <2>)",
		"- Water — $40 a month, Acme (id: <1>)\n- Gas — $95 a month (id: <2>)",
		"- Water [open, high] id=<1>",
		"- [<1>] Water · open\n- [<2>] Water softener · open",
		"- [ ] Water (<1>)\n- [x] Gas (<2>)",
		"- [high] Water (task id <1>)\n- [low] Gas (task id <2>)",
		"- 2026-10-01: Water (<1>)\n- 2026-10-02: Gas (<2>)",
		"id: <1>, title: Water, status: open",
		"<1>: Water\n<2>: Gas",
		"Water: <1>\nGas: <2>",
		"<1>\tWater\topen\n<2>\tGas\topen",
		"| Status | Title | Id |\n|---|---|---|\n| open | Water | <1> |\n| Water | Gas | <2> |",
		"## Tasks\n### Water (<1>)\n- status: open\n### Gas (<2>)\n- status: open",
		"[\n{\"id\":\"<1>\",\"title\":\"Water\"},\n{\"id\":\"<2>\",\"title\":\"Gas\"}\n]",
		"The task \"Water\" has id <1>.\nThe task \"Gas\" has id <2>.",
		"2 tasks match \"Water\":\n- Water (<1>)\n- Water softener (<2>)\n- … and 12 more",
		"Tasks in Oak (id <3>):\n- WATER (<1>)",
		"- Water (<1>)\n- Paint (<2>), room <3>",
		`id=<1> title="Water" status=open`,
		"id=<1> title=Water status=open\nid=<2> title=Water softener status=open",
		"🔲 Water — high (id: <1>)\n✅ Gas — low (id: <2>)\n⚠️ Water softener — low (id: <3>)",
		"☐ Water (<1>)\n☐ Gas (<2>)",
		"- Water (Utilities) — $45/mo (id: <1>)",
		"- Water (Utilities) (<1>)\n- Gas (Utilities) (<2>)",
		"- Water — Bosch B36 (id: <1>)",
		"- Water — every 3 months, next in May (<1>)\n- Gas — every year (<2>)",
		"- Water — open, high (<1>)\n- Gas (mains) — open, low (<2>)",
		"- Water: $45 (<1>)\n- Water softener: $9 (<2>)",
		"Water | open | id=<1>",
		"- [Water](https://casa.example/tasks/<1>) — open\n- [Water (hot)](https://casa.example/tasks/<2>) — open",
		"| Title | Status |\n|---|---|\n| [Water](/tasks/<1>) | open |",
	} {
		row, err := listAnswer("list_tasks", text).Find("Water")
		require.NoError(t, err, text)
		assert.Equal(t, rowID(1), row.ID, text)
	}
}

func TestFindNeverGuesses(t *testing.T) {
	for want, texts := range map[error][]string{
		casa.ErrNotListed: {
			"- Water softener (<1>)\n- Hot water (<2>)\n- Waterproofing (<3>)",
			"- task <1>; title: Paint; room: Water",
			"- task <1>; title: Paint; water: yes",
			"- task <1>; title: Water; gas; status: open",
			"- task <1>; title: Buy \"Water\"; status: open",
			"- \"Water, hot\" (<1>)",
			"| Title | Water | Id |\n|---|---|---|\n| Paint | Water | <1> |",
			"Tasks in Water:\n- Paint (<1>)",
			"- task <1>; title: Water softener; status: open",
			"- task <1>; title: Water, room: Hall; status: open",
			`id=<1> title="Water softener" status=open`,
			"- \"Water softener\" (<1>)",
			"🔲 Water softener — high (id <1>)",
			"- [Water softener](/tasks/<1>)",
		},
		casa.ErrAmbiguous: {
			"- Water (<1>)\n- water (<2>)",
			"- Water (hot) (<1>)\n- Gas (<2>)",
			"- Water — upstairs (<1>)\n- Gas (<2>)",
			"- Water — upstairs — open (<1>)\n- Gas — open (<2>)",
			"- Water (hot) (<1>)",
			"- Water (hot) — Oak (<1>)\n- Gas — Oak (east) (<2>)",
			"- Water: cold · Hall (<1>)\n- Gas: mains · Hall (<2>)",
			"- Water | paint (<1>)",
			"- Water | paint (<1>)\n- Gas (<2>)",
			"| Id | Title |\n|---|---|\n| <1> | Water | paint |",
			"- Water overdue (<1>)",
			"- OVERDUE Water (<1>)",
			"- Water at Acme (<1>)",
			"- Water 🔥 (<1>)",
			"- _Water_ (<1>)",
			"⚠️ Water (<1>)\nGas (<2>)",
			"id: <1>, title: Water overdue",
			"id: <1>; title: Water — open",
			"- Paint (<1>) — Water",
			"- Paint (<1>), room: Water",
			"- Buy \"Water\" (<1>)",
			"- Water, Gas (<2>)",
			"- Water: high — Paint (<1>)",
			"- [t-1] Water, in Hall (<3>)",
		},
		casa.ErrUnreadable: {
			"",
			"Here you go.",
			"- Water\n  id: <1>\n- Gas\n  id: <2>",
			"<1>\nWater\n<2>\nGas",
			"Water\nid: <1>; status: open\nGas\nid: <2>; after: Water",
			"- Hot\n  water (<1>)",
			"Gas\n(<2>), Water\n(<1>), Paint\n(<3>)",
			"You have Water (<1>) and Gas (<2>).",
			"- Water (<1>), room <3>\n- Gas (<2>)",
			"- Water (id t-1)\n- Gas (id t-2)",
			"Water (id 17) has no notes.",
			"Water [t-1] has no notes.",
			"- Water (id <3>)\n- Gas (id t-2)",
			"- Water (id t-1, room <3>)",
			"- Water (id: 17) (<3>)",
			"- Water (room id: <3>)",
			"- Water, roomId=<3>",
			"- room <3>: Water",
			"- Water, see <2>",
			"- Water (<3>)\n- Gas (<3>)",
			"- Water (<3>)\n- Gas",
			"- Water (task_<1>)",
			"- Paint (<1>)\n  - Water (<3>)",
			"- Paint (<1>): ask about\nWater (<3>)",
			"| Title | Room id |\n|---|---|\n| Water | <3> |",
			"No tasks in Water (<3>).",
			"- Water — [Hall](/rooms/<3>)",
			"- Gas (<2>)\n…and 12 more.",
		},
	} {
		for _, text := range texts {
			row, err := listAnswer("list_tasks", text).Find("Water")
			assert.Zero(t, row, text)
			for _, kind := range []error{casa.ErrNotListed, casa.ErrAmbiguous, casa.ErrUnreadable} {
				assert.Equal(t, errors.Is(want, kind), errors.Is(err, kind), "%q gave %v", text, err)
			}
		}
	}
}

func TestFindDoesNotTakeAFloorForItsRoom(t *testing.T) {
	for _, text := range []string{"- Upstairs (<1>): Hall, Study", "- Hall — Closet (<1>)\n- Attic — Study (<2>)"} {
		_, err := listAnswer("list_floors", text).Find("Hall")
		require.ErrorIs(t, err, casa.ErrAmbiguous, text)
	}
	for _, text := range []string{
		"Ground floor (id <1>):\n  - Living room (id <2>)",
		"Floor: Ground floor (level 0) [floor id: <1>]\n  Room: Living room (living room) [room id: <2>]",
		"Floor: Ground floor (id <1>)\n  Room: Living room (living) (id <2>)\n  Room: Den (office) (id <3>)",
	} {
		for name, want := range map[string]string{"Ground floor": rowID(1), "Living room": rowID(2)} {
			row, err := listAnswer("list_floors", text).Find(name)
			require.NoError(t, err, text)
			assert.Equal(t, want, row.ID)
		}
	}
}

func TestAListMayShowSomeRecordsWithoutTheirIDs(t *testing.T) {
	calendar := listAnswer("list_calendar_events", "- Party (id <1>)\n- Paint, a task that is due")
	row, err := calendar.Find("Party")
	require.NoError(t, err)
	assert.Equal(t, rowID(1), row.ID)
	_, err = calendar.Find("Paint")
	require.ErrorIs(t, err, casa.ErrUnreadable)
}

func TestFindMatchesARecordWithoutANameByAnyField(t *testing.T) {
	list := listAnswer("list_insurance",
		"- insurance <1>; type: home; insurer: Acme\n- insurance <2>; type: auto; insurer: Acme Mutual")
	row, err := list.Find("Acme")
	require.NoError(t, err)
	assert.Equal(t, rowID(1), row.ID)
	_, err = list.Find("insurer")
	require.ErrorIs(t, err, casa.ErrNotListed)
}

func TestAnEmptyListIsNotUnreadable(t *testing.T) {
	for _, text := range []string{
		"Found 0 in Maple House.", "No open tasks in 12 Elm Street.", "Maple House has no tasks yet.", "There are no tasks.",
		`No items match "Water".`, "I couldn’t find any tasks.", "Tasks:\n(none)", "Tasks in Oak:\n- None", "0 tasks",
		"Found 0 in Flat-2B.", "Oak spent $0.00 in 2027.",
		"Nothing is due.", "The list is empty.", "[]", "No mortgage is recorded.\nAdd one in the app.",
	} {
		list := listAnswer("list_tasks", text)
		rows, err := list.ReadRows()
		require.NoError(t, err, text)
		assert.Empty(t, rows, text)
		_, err = list.Find("Water")
		require.ErrorIs(t, err, casa.ErrNotListed, text)
	}
}

func TestARefusalHasNoRows(t *testing.T) {
	refused := listAnswer("list_tasks", "Water (<1>)")
	refused.OK = false
	assert.Empty(t, refused.Rows())
	var refusal *casa.Refusal
	_, err := refused.Find("Water")
	require.ErrorAs(t, err, &refusal)
	_, err = refused.ReadRows()
	require.ErrorAs(t, err, &refusal)
}

func TestRowsLeavesOutALineThatMentionsAnotherID(t *testing.T) {
	list := listAnswer("list_notes", "Notes:\n- Paint (<1>)\n- Roof (<2>): see <1>\n")
	want := []casa.Row{{ID: rowID(1), Text: "- Paint (" + rowID(1) + ")"}}
	assert.Equal(t, want, list.Rows())
	rows, err := list.ReadRows()
	require.ErrorIs(t, err, casa.ErrUnreadable)
	assert.Equal(t, want, rows)
}

func TestFindTakesANameAsPeopleTypeIt(t *testing.T) {
	list := listAnswer("", "- task <1>; title: Vovó’s \\*big\\* day")
	for _, text := range []string{" vovo\u0301's  *BIG* day\n", rowID(1)} {
		row, err := list.Find(text)
		require.NoError(t, err)
		assert.Equal(t, rowID(1), row.ID)
	}
	_, err := list.Find(" ")
	require.ErrorIs(t, err, casa.ErrInvalid)
}

func TestEnsureCreatesOnlyWhatIsCertainlyNotListed(t *testing.T) {
	for text, isCreated := range map[string]bool{
		`id=<1> title="Water" status=open`: false,
		"🔲 Water — high (id: <1>)":         false,
		"- Water overdue (id: <1>)":        false,
		"- Water at Acme (id: <1>)":        false,
		"- Water softener (id: <1>)":       true,
		`- "Water softener" (id: <1>)`:     true,
	} {
		srv := casatest.NewServer(casatest.WithInMemory())
		t.Cleanup(srv.Close)
		srv.SetAnswer("list_tasks", listAnswer("list_tasks", text).Text)
		client := srv.Client(casa.WithStore(casa.NewMemoryStore(), "account"))
		_, err := casa.Ensure(t.Context(), client, "water", casa.CreateTaskArgs{Title: "Water"})
		_, exists := errors.AsType[*casa.ExistsError](err)
		assert.Equal(t, !isCreated, exists, text)
		assert.Equal(t, isCreated, len(srv.Records("task")) == 1, text)
	}
}

// confusingNames are prefixes of each other, or equal a label or the value of another field.
var confusingNames = []string{
	"Water", "Water softener", "Hot water", "Water (hot)", "Water, gas", "Water - upstairs", "Water — Oak", "Water: cold",
	"Water; gas", `Buy "Water"`, "Gas", "Hall", "open", "high", "title", "status", "task", "Renew ID card", "2026",
	"No parking signs", "Clean living room", "水", "Água", "55\" TV", "C++", "Gas, meter: 2",
	"Gas (mains)", "Gas — Oak", "Hall - east", "Hall: north", "Hall | stairs", "Water for plants",
}

func TestFindFindsEveryNameInTheSandbox(t *testing.T) {
	srv := casatest.NewServer(casatest.WithInMemory())
	defer srv.Close()
	client := srv.Client()
	for _, name := range confusingNames {
		_, err := client.CreateTask(t.Context(), casa.CreateTaskArgs{Title: name, Priority: casa.PriorityHigh})
		require.NoError(t, err)
	}
	list, err := client.ListTasks(t.Context(), casa.ListTasksArgs{})
	require.NoError(t, err)
	assert.Len(t, list.Rows(), len(confusingNames))
	for i, task := range srv.Records("task") {
		row, err := list.Find(confusingNames[i])
		require.NoError(t, err)
		assert.Equal(t, task.ID, row.ID)
	}
}

func TestFindIsRightOrReturnsAnErrorInAnyWording(t *testing.T) {
	wordings := []string{
		"task {id}; title: {name}; status: open; room: {other}", "{name} (id: {id})", "{name} (id {id}) — open, high",
		`"{name}" [{id}], in {other}`, "**{name}** — {other} (`{id}`)", "[{id}] {name} · {other}", "{name} — open ({id})",
		"{id} | {name} | {other}", "{name}\n  id: {id}", "id: {id}\n  title: {name}", "{name} ({id}), room {room}",
		"{name}\n  id: {id}, after {other}", "{name} (id t-{n})", "{name} (id t-{n}, room {room})", "[high] {name} ({id})",
		"{name} ({id})\n  see {other} ({room})", "{name}: {id}", "{name} (#{n}), see {room}", "high: {name} ({id})",
		`id={id} title="{name}" status=open`, "🔲 {name} — high (id: {id})", "⚠️ {name} ({id})", "{name} overdue ({id})",
		"{name} at {other} ({id})", "{name} (Utilities) — $45/mo (id: {id})", "{name} — {other} (id: {id})",
		"{name} — every 3 months ({id})", "Task: {name} (chore) [task id: {id}]", "[{name}](/tasks/{id}) — {other}",
	}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	found := 0
	for range 5000 {
		wording, marker := pick(wordings...), pick("", "- ", "* ", "1. ", "  • ")
		var names, others, records []string
		for n := range 1 + random.IntN(5) {
			names = append(names, pick(confusingNames...))
			others = append(others, pick(confusingNames...))
			records = append(records, marker+strings.NewReplacer(
				"{id}", rowID(n), "{n}", fmt.Sprint(n+1), "{name}", names[n], "{other}", others[n],
				"{room}", rowID(100+n),
			).Replace(wording))
		}
		text := pick("", "Your tasks:\n", "# Tasks\n\n") + strings.Join(records, pick("\n", "\n", "\r\n", "\n\n", "; "))
		list := listAnswer("list_tasks", text)

		for _, name := range []string{pick(names...), pick(confusingNames...), "Water"} {
			row, err := list.Find(name)
			if err == nil {
				found++
				if row.ID != rowID(slices.Index(names, name)) {
					require.True(t, isUndecidable(list, name, row.ID, wording, names, others), "%q in\n%s", name, text)
				}
			} else if slices.Contains(names, name) {
				require.NotErrorIs(t, err, casa.ErrNotListed, "%q in\n%s", name, text)
			}
		}
	}
	assert.Greater(t, found, 1000, "a reader that always fails is of no use")
}

// isUndecidable reports whether a list of other records, one of them with that name and id, could have the same text.
func isUndecidable(list *casa.Result, name, id, wording string, names, others []string) bool {
	n := 0
	for rowID(n) != id {
		n++
	}
	if after, isShorter := strings.CutPrefix(names[n], name); isShorter {
		// Every row has the separator that follows, so it looks like part of the wording.
		separator := regexp.MustCompile(`^(?:[,;:] | [|—-] | \()`).FindString(after)
		for i := range names {
			inOther := strings.Contains(wording, "{other}") && strings.Contains(others[i], separator)
			isRow := slices.ContainsFunc(list.Rows(), func(row casa.Row) bool { return row.ID == rowID(i) })
			if isRow && !strings.Contains(names[i], separator) && !inOther {
				return false
			}
		}
		return separator != ""
	}
	// The text is the record's name together with the fields that follow it.
	_, fields, _ := strings.Cut(strings.ReplaceAll(wording, "{other}", others[n]), "{name}")
	return strings.HasPrefix(names[n]+fields, name)
}

func FuzzRows(f *testing.F) {
	f.Add("| a | id |\n|---|---|\n| \"b\" | <1> |\n- title: c (<2>)", "b")
	f.Fuzz(func(t *testing.T, text, name string) {
		list := listAnswer("list_tasks", text)
		if row, err := list.Find(name); err == nil {
			assert.Contains(t, list.Rows(), row)
			assert.Contains(t, row.Text, row.ID)
		}
	})
}

func BenchmarkRows(b *testing.B) {
	for _, size := range []int{50, 500} {
		var text strings.Builder
		for n := range size {
			fmt.Fprintf(&text, "- task %s; title: Reseal deck %d; status: open; priority: high; due_at: 2026-10-01\n",
				rowID(n), n)
		}
		list := listAnswer("list_tasks", text.String())
		b.Run(fmt.Sprintf("Rows/%d", size), func(b *testing.B) {
			for b.Loop() {
				require.Len(b, list.Rows(), size)
			}
		})
		b.Run(fmt.Sprintf("Find/%d", size), func(b *testing.B) {
			for b.Loop() {
				_, err := list.Find("Reseal deck 49")
				require.NoError(b, err)
			}
		})
	}
}

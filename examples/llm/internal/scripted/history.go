package scripted

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Expense is a write that needs approval. Its payee is the call's ID.
func Expense(id string) Call {
	return Call{id, "create_expense", `{"amount":240,"category":"repairs","payee":"` + id + `"}`}
}

func (s suite) order(t *testing.T) {
	list := func(id string) Call { return Call{id, "list_expenses", `{}`} }
	stage := s.stage(t,
		[]Call{Expense("Plumber"), list("first"), Expense("Roofer"), list("second"), Task("task")},
		[]Call{{"note", "create_note", `{"body":"Paid"}`}, {"notes", "list_notes", `{}`}})
	stage.MustRun("y\ny\n")

	var received []string
	for _, call := range stage.Casa.Calls() {
		received = append(received, call.Tool)
	}
	assert.Equal(t, []string{
		"create_expense", "list_expenses", "create_expense", "list_expenses", "create_task", "create_note", "list_notes",
	}, received)
	assert.Contains(t, stage.Result("first"), "Plumber")
	assert.NotContains(t, stage.Result("first"), "Roofer")
	assert.Contains(t, stage.Result("second"), "Roofer")
}

func (s suite) sharedID(t *testing.T) {
	for approved, typed := range []string{"y\nn\nn\n", "n\ny\nn\n", "n\nn\ny\n"} {
		t.Run(strings.ReplaceAll(typed, "\n", ""), func(t *testing.T) {
			calls := []Call{Water("same", 10), Water("same", 20), Water("same", 30)}
			stage := s.stage(t, calls[:2], calls[2:])
			assert.Equal(t, 3, strings.Count(stage.MustRun(typed), "Allow?"))

			assertSent(t, stage, water, calls[approved].Args)
			results := stage.Results()
			require.Len(t, results, len(calls))
			for i, result := range results {
				assert.Equal(t, i == approved, strings.Contains(result, "Watering Lawn"), result)
				assert.Equal(t, i != approved, strings.Contains(result, "declined"), result)
			}
		})
	}
}

func (s suite) emptyArguments(t *testing.T) {
	stage := s.stage(t, []Call{{"read", "list_tasks", ""}, {"write", "create_task", ""}})
	assert.Contains(t, stage.MustRun(""), "That is all.")

	assertSent(t, stage, "list_tasks", `{}`)
	assert.Contains(t, stage.Result("write"), "title is required")
}

func (s suite) emptyText(t *testing.T) {
	stage := NewStage(t, s.program, s.Provider, s.EmptyTextCalls(Task("task"), Water("water", 10)), s.Text(""))
	stage.MustRun("y\n")

	assert.Len(t, stage.Requests(), 2)
	assert.Contains(t, stage.Result("task"), "The new task has the id")
	assert.Contains(t, stage.Result("water"), "Watering Lawn")
}

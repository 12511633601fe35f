package casa_test

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
)

func TestCheckMakesARefusalAnError(t *testing.T) {
	done := &casa.Result{OK: true}
	res, err := casa.Check(done, nil)
	require.NoError(t, err)
	assert.Same(t, done, res)

	_, err = casa.Check(&casa.Result{Tool: "list_tasks", Text: "Not allowed."}, nil)
	assert.Equal(t, &casa.Refusal{Tool: "list_tasks", Text: "Not allowed."}, err)

	res, err = casa.Check(nil, casa.ErrOutcomeUnknown)
	require.ErrorIs(t, err, casa.ErrOutcomeUnknown)
	assert.Nil(t, res)
}

func TestAResultPrintsReadably(t *testing.T) {
	for want, res := range map[string]casa.Result{
		"create_task: done: Made.":            {OK: true, Text: "Made.", Raw: []byte("{}")},
		"create_task: refused: No. Ask Anna.": {Text: "No.", Advice: "Ask Anna."},
		"create_task: replayed":               {OK: true, Replayed: true},
		"create_task: planned":                {OK: true, Planned: true},
	} {
		res.Tool = "create_task"
		assert.Equal(t, want, fmt.Sprint(res))
		assert.Equal(t, want, fmt.Sprintf("%+v", &res))
	}
}

func TestALoggedResultHasNoHouseholdText(t *testing.T) {
	res := &casa.Result{
		OK: true, Tool: "create_task", CorrelationID: "run-42", Text: "Elm", Advice: "Elm", Raw: []byte(`"Elm"`),
		Created: &casa.Created{ID: "t1", Name: "Elm"},
	}
	var log strings.Builder
	for _, handler := range []slog.Handler{slog.NewTextHandler(&log, nil), slog.NewJSONHandler(&log, nil)} {
		slog.New(handler).Info("called", "res", res, "copy", *res, "failed", (*casa.Result)(nil))
	}
	assert.Contains(t, log.String(),
		"res.tool=create_task res.outcome=done res.correlation_id=run-42 res.created_id=t1 copy.tool=create_task")
	assert.Equal(t, "<nil>", fmt.Sprint((*casa.Result)(nil)))
	assert.NotContains(t, log.String(), "Elm")
}

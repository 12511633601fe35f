package main

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/examples/internal/exampletest"
	"github.com/casa-sdk/casa-go/internal/spec"
)

func TestUsesItsOwnSandboxEvenWithARealKeySet(t *testing.T) {
	home := exampletest.Sandbox(t)
	t.Setenv("CASA_SANDBOX_KEY", "")
	t.Setenv("CASA_KEY", home.Key)
	var out strings.Builder
	require.NoError(t, run(t.Context(), nil, &out))
	for _, want := range []string{
		"built-in sandbox", fmt.Sprintf("has %d tools", len(spec.Tools)), "create_task: done", "title: Reseal the deck",
		"update_task: done", "receipt.txt", "update_task: refused",
	} {
		assert.Contains(t, out.String(), want)
	}
	assert.Empty(t, home.Calls())
}

func TestHelpAndStrayArgumentsWriteNothing(t *testing.T) {
	spare := exampletest.Sandbox(t)
	require.ErrorIs(t, run(t.Context(), []string{"-h"}, t.Output()), flag.ErrHelp)
	require.ErrorContains(t, run(t.Context(), []string{"help"}, t.Output()), "unexpected argument")
	assert.Empty(t, spare.Calls())
}

func TestUsesASpareAccount(t *testing.T) {
	spare := exampletest.Sandbox(t)
	var out strings.Builder
	require.NoError(t, run(t.Context(), nil, &out))
	assert.Equal(t, spare.Records("expense")[0].ID, spare.Files()[0].RecordID)
	assert.Equal(t, "done", spare.Records("task")[0].Fields["status"])
	assert.NotContains(t, out.String(), spare.Key)
}

func TestCompletesNoTaskIfTwoHaveTheTitle(t *testing.T) {
	spare := exampletest.Sandbox(t)
	_, err := spare.Client().CreateTask(t.Context(), casa.CreateTaskArgs{Title: taskTitle})
	require.NoError(t, err)
	var out strings.Builder
	require.NoError(t, run(t.Context(), nil, &out))
	assert.Contains(t, out.String(), "No task was completed")
	assert.NotContains(t, out.String(), "update_task: done")
}

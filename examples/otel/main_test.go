package main

import (
	"encoding/json"
	"flag"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachSpanIsUnderItsCause(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), nil, &out))

	type printed struct {
		Name                string
		SpanContext, Parent struct{ SpanID string }
	}
	var spans []printed
	names := map[string]string{}
	for line := range strings.Lines(out.String()) {
		var span printed
		require.NoError(t, json.Unmarshal([]byte(line), &span))
		if span.Name != "" { // The line of metrics has no name.
			spans = append(spans, span)
			names[span.SpanContext.SpanID] = span.Name
		}
	}
	var tree []string
	for _, span := range spans {
		tree = append(tree, names[span.Parent.SpanID]+" > "+span.Name)
	}
	assert.Equal(t, []string{
		"casa create_task > POST", "call create_task > casa create_task", "turn > call create_task",
		"call create_task > casa create_task", "turn > call create_task",
		"turn > call create_expense",
		"turn > call run_irrigation_zone",
		"casa run_irrigation_zone > POST", "approve run_irrigation_zone > casa run_irrigation_zone",
		"turn > approve run_irrigation_zone",
		"turn > nosso week", " > turn",
	}, tree)
	assert.Contains(t, out.String(), "casa.action.duration")
	for _, private := range []string{"radiators", "Orchard", "a lot", "Bearer"} {
		assert.NotContains(t, out.String(), private)
	}
}

func TestHelp(t *testing.T) {
	var out strings.Builder
	require.ErrorIs(t, run(t.Context(), []string{"-h"}, &out), flag.ErrHelp)
	assert.Equal(t, usage+"\n", out.String())
}

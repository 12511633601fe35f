package agent_test

import (
	"context"
	"encoding/json"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

func TestCallDecodedSendsNoNumberThatDecodingMayHaveChanged(t *testing.T) {
	for _, c := range []struct {
		name       string
		field      string
		value      any
		sent, told string
	}{
		{name: "cents", field: "premium", value: 1234567.89, sent: `"premium":1234567.89`},
		{name: "15 digits", field: "premium", value: 1234567890123.45, sent: `"premium":1234567890123.45`},
		{name: "a number in quotes", field: "premium", value: "240.50", sent: `"premium":240.5`},
		{
			name: "digits that were kept", field: "policy_number",
			value: json.Number("12345678901234567891"), sent: `"12345678901234567891"`,
		},
		{name: "placeholder", field: "effective_date", value: 0.0, sent: `"insurer":"Acme"`},
		{name: "17 digits", field: "premium", value: 0.12345678901234567, told: "premium came as a number"},
		{
			name:  "rounded to few digits",
			field: "premium",
			value: 10000000000000000001.0,
			told:  "premium came as a number",
		},
		{name: "a number for a text", field: "policy_number", value: 2.10, told: "policy_number came as a number"},
		{name: "an unknown name", field: "price", value: 1e19, told: `"price" is not an argument`},
		{name: "no JSON value", field: "premium", value: math.NaN(), told: "NaN"},
	} {
		t.Run(c.name, func(t *testing.T) {
			srv := casatest.NewServer()
			defer srv.Close()
			var seen []agent.Status
			observer := agent.Observer{End: func(_ context.Context, e agent.Event) { seen = append(seen, e.Status) }}
			tools, err := agent.NewToolset(srv.Client(), agent.WithoutApproval(), agent.WithObserver(observer))
			require.NoError(t, err)

			args := map[string]any{"type": "home", "insurer": "Acme", c.field: c.value}
			out, err := tools.CallDecoded(t.Context(), "create_insurance_policy", args)
			require.NoError(t, err)
			assert.Equal(t, []agent.Status{out.Status}, seen)
			if c.told != "" {
				require.ErrorIs(t, out.Err, casa.ErrInvalid)
				assert.Contains(t, out.Text, c.told)
				assert.Empty(t, srv.Calls())
				return
			}
			require.Len(t, srv.Calls(), 1, out.Text)
			assert.Contains(t, string(srv.Calls()[0].Args), c.sent)
		})
	}
}

func TestCallDecodedTakesNoArgumentsAndNoUnofferedTool(t *testing.T) {
	srv := casatest.NewServer()
	defer srv.Close()
	tools, err := agent.NewToolset(srv.Client(), agent.WithReadOnly())
	require.NoError(t, err)

	for _, noArguments := range []any{nil, map[string]any(nil), ""} {
		out, err := tools.CallDecoded(t.Context(), "list_notes", noArguments)
		require.NoError(t, err)
		assert.Equal(t, agent.StatusDone, out.Status)
	}
	out, err := tools.CallDecoded(t.Context(), "create_note", map[string]any{"body": 2.10})
	require.NoError(t, err)
	assert.ErrorIs(t, out.Err, agent.ErrNotOffered)
}

func TestSchemaMapIsTheInputSchema(t *testing.T) {
	const schema = `{"type":"object","required":["zone"]}`
	tool := agent.Tool{InputSchema: json.RawMessage(schema)}
	assert.Equal(t, map[string]any{"type": "object", "required": []any{"zone"}}, tool.SchemaMap())
}

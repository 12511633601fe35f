package toolcall_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/internal/toolcall"
)

func TestEveryWayToWriteNoArguments(t *testing.T) {
	for _, raw := range []string{``, " \n", `""`, `" "`, `null`, `"null"`, `{}`, `"{}"`} {
		args, err := toolcall.DecodeArguments(json.RawMessage(raw))
		require.NoError(t, err, raw)
		assert.Empty(t, args, raw)
	}
}

func TestArgumentsKeepTheirValues(t *testing.T) {
	const object = `{"a":[1.10,{"b":null},[]],"c":{"b":true},"d":"\ud83c\udfe0"}`
	quoted, err := json.Marshal(object)
	require.NoError(t, err)
	want := map[string]any{
		"a": []any{json.Number("1.10"), map[string]any{"b": nil}, []any{}},
		"c": map[string]any{"b": true},
		"d": "🏠",
	}
	for _, raw := range []json.RawMessage{[]byte(object), quoted} {
		args, err := toolcall.DecodeArguments(raw)
		require.NoError(t, err)
		assert.Equal(t, want, args)
	}
}

func TestArgumentsThatWouldLoseSomethingAreRefused(t *testing.T) {
	for raw, want := range map[string]string{
		`{"a":1,"a":2}`:           `"a" is given twice`,
		`{"a":[{"b":1,"b":2}]}`:   `"b" is given twice`,
		`"{\"a\":\"\ud83d\"}"`:    "surrogate",
		`{"a":1,}`:                "one JSON object",
		`"hello"`:                 "one JSON object",
		`{"a":[[[[[[[[1]]]]]]]]}`: `"a" is nested deeper than the limit of 8 levels`,
	} {
		_, err := toolcall.DecodeArguments(json.RawMessage(raw))
		require.ErrorContains(t, err, want, raw)
	}
}

func TestArgumentsAtTheLimitsAreRead(t *testing.T) {
	_, err := toolcall.DecodeArguments(json.RawMessage(`{"a":[[[[[[[1]]]]]]]}`))
	require.NoError(t, err)

	largest := `{}` + strings.Repeat(" ", toolcall.MaxArgumentBytes-2)
	_, err = toolcall.DecodeArguments(json.RawMessage(largest))
	require.NoError(t, err)
	_, err = toolcall.DecodeArguments(json.RawMessage(largest + " "))
	require.ErrorContains(t, err, "limit of 256 KiB")
}

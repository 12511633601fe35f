package main

import (
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSpecIsValidOpenAPI31(t *testing.T) {
	doc, err := openapi3.NewLoader().LoadFromFile("../../../openapi.json")
	require.NoError(t, err)
	assert.Equal(t, "3.1.0", doc.OpenAPI)
	require.NoError(t, doc.Validate(t.Context()))
}

func TestEveryToolHasItsVariantOfToolCall(t *testing.T) {
	doc, err := openapi3.NewLoader().LoadFromFile("../../../openapi.json")
	require.NoError(t, err)
	api, err := load("../../..")
	require.NoError(t, err)

	want, got := map[string]string{}, map[string]string{}
	for _, tool := range api.Tools {
		want[tool.Name] = "#/components/schemas/" + tool.Type
	}
	for _, variant := range doc.Components.Schemas["ToolCall"].Value.OneOf {
		props := variant.Value.Properties
		got[props["tool"].Value.Const.(string)] = props["args"].Ref
	}
	assert.Equal(t, want, got)
}

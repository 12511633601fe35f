package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
	"github.com/casa-sdk/casa-go/examples/internal/exampletest"
)

func TestAgreementWithOnlyFreeReads(t *testing.T) {
	srv := exampletest.Sandbox(t)
	var out strings.Builder
	require.NoError(t, run(t.Context(), nil, &out))
	assert.Equal(t, len(probes), strings.Count(out.String(), "\nok "))
	for _, call := range srv.Calls() {
		assert.Contains(t, []string{"catalog", "list_tasks", "read_mind_index"}, call.Tool)
	}

	exampletest.Point(t, srv.URL, srv.NewKey(casa.ScopeRecordRead))
	require.NoError(t, run(t.Context(), nil, &out))
	assert.Contains(t, out.String(), `not tried, as the key lacks "mind:read"`)
	assert.NotContains(t, out.String(), casatest.DefaultHome)
}

func TestDriftedCatalog(t *testing.T) {
	exampletest.Sandbox(t, casatest.WithCatalog(func(tools []casa.CatalogTool) []casa.CatalogTool {
		tools[0].Parameters = []byte(`{"properties":{"home":{"type":"number"},"query":{"type":"string"},"room":{}},"required":["query"]}`)
		tools[1].Name = "list_people"
		tools[2].Scope, tools[2].Confirm, tools[2].Allowed, tools[2].Parameters = "notes:read", "always", nil, nil
		return tools
	}))
	var out strings.Builder
	require.EqualError(t, run(t.Context(), nil, &out), "1 of 5 checks differ")
	assert.Contains(t, out.String(), `
  "list_contacts": Casa does not have it
  "search_inventory": "home" has the type "number", not string
  "search_inventory": "query" has required true, and the SDK has false
  "search_inventory": Casa does not have the parameter "category"
  "search_inventory": the SDK does not have the parameter "room"
  "list_people": the SDK does not have it
  "list_notes": the scope is "notes:read", not "record:read"
  "list_notes": confirm is "always", and the SDK has false
  "list_notes": it has no allowed field
  "list_notes": its parameters field is missing or is no JSON Schema
ok `)
}

func TestOtherShapesAreReportedWithoutTheirContent(t *testing.T) {
	const key = "a-key-for-this-test"
	srv := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+key {
			w.WriteHeader(http.StatusUnauthorized)
		} else if strings.HasSuffix(r.URL.Path, "mind") {
			w.WriteHeader(http.StatusInternalServerError)
		}
		_, _ = io.WriteString(w, `{"message":"12 Elm Street"}`)
	}))
	defer srv.Close()
	exampletest.Point(t, srv.URL, key)
	var out strings.Builder
	require.EqualError(t, run(t.Context(), nil, &out), "5 of 5 checks differ")
	assert.Contains(t, out.String(), `a 401 has the fields ["message"]`)
	assert.NotContains(t, out.String(), "Elm")
}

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
	"github.com/casa-sdk/casa-go/internal/spec"
)

func TestAgreementWithOnlyFreeReads(t *testing.T) {
	srv := exampletest.Sandbox(t)
	var out strings.Builder
	require.NoError(t, run(t.Context(), nil, &out))
	assert.Equal(t, len(probes), strings.Count(out.String(), "\nok "))
	for _, call := range srv.Calls() {
		if tool := spec.Lookup(call.Tool); tool != nil {
			assert.False(t, tool.Writes || tool.SpendsAI, call.Tool)
		} else {
			assert.Contains(t, []string{"catalog", "read_mind_index"}, call.Tool)
		}
	}

	exampletest.Point(t, srv.URL, srv.NewKey(casa.ScopeRecordRead))
	require.NoError(t, run(t.Context(), nil, &out))
	assert.Contains(t, out.String(), `not tried, as the key lacks "mind:read"`)
	assert.NotContains(t, out.String(), casatest.DefaultHome)
}

func TestListsAreReportedByTheirCountsOnly(t *testing.T) {
	srv := exampletest.Sandbox(t, casatest.WithHousehold())
	var out strings.Builder
	require.NoError(t, run(t.Context(), nil, &out))
	assert.Contains(t, out.String(), "list_tasks: rows: 3, lines: 4\n")
	assert.Contains(t, out.String(), "list_floors: rows: 4, lines: 5\n")
	assert.NotContains(t, out.String(), "rows: 0")

	srv.SetAnswer("list_notes", "- Elm Street (id 17)")
	srv.Deny("", "tools.mortgage", "view")
	require.EqualError(t, run(t.Context(), nil, &out), "1 of 6 checks differ")
	assert.Contains(t, out.String(), "list_notes: the answer cannot be read")
	assert.Contains(t, out.String(), "get_mortgage: refused")
	for _, private := range []string{"Elm", "fence", casatest.DefaultHome, srv.Records("task")[0].ID} {
		assert.NotContains(t, out.String(), private)
	}
}

func TestAnAccountWithSeveralHomesIsToldToNameOne(t *testing.T) {
	exampletest.Sandbox(t, casatest.WithHomes("Oak", "Lake"))
	var out strings.Builder
	require.NoError(t, run(t.Context(), nil, &out))
	assert.Contains(t, out.String(), "name one in CASA_HOME")

	t.Setenv("CASA_HOME", "Oak")
	require.NoError(t, run(t.Context(), nil, &out))
	assert.Contains(t, out.String(), "list_tasks: rows: 0")
}

func TestDriftedCatalog(t *testing.T) {
	exampletest.Sandbox(t, casatest.WithCatalog(func(tools []casa.CatalogTool) []casa.CatalogTool {
		tools[0].Parameters = []byte(`{"properties":{"home":{"type":"number"},"query":{"type":"string"},"room":{}},"required":["query"]}`)
		tools[1].Name = "list_people"
		tools[2].Scope, tools[2].Confirm, tools[2].Allowed, tools[2].Parameters = "notes:read", "always", nil, nil
		return tools
	}))
	var out strings.Builder
	require.EqualError(t, run(t.Context(), nil, &out), "1 of 6 checks differ")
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
	require.EqualError(t, run(t.Context(), nil, &out), "6 of 6 checks differ")
	assert.Contains(t, out.String(), `a 401 has the fields ["message"]`)
	assert.Contains(t, out.String(), "body.message: string")
	assert.NotContains(t, out.String(), "Elm")
}

func TestEitherKeyIsUsedAndARejectedOneIsOneLine(t *testing.T) {
	srv := exampletest.Sandbox(t)
	t.Setenv("CASA_KEY", "a-wrong-key")
	require.NoError(t, run(t.Context(), nil, io.Discard), "with both, it takes the sandbox's")
	require.ErrorContains(t, run(t.Context(), []string{"-real"}, io.Discard), "401")

	t.Setenv("CASA_SANDBOX_KEY", "")
	var out strings.Builder
	err := run(t.Context(), nil, &out)
	require.ErrorContains(t, err, "could not check with CASA_KEY")
	require.ErrorContains(t, err, "the key is wrong")
	assert.NotContains(t, err.Error(), "\n")
	assert.Equal(t, "Using the account of CASA_KEY at "+srv.URL+".\n", out.String())

	t.Setenv("CASA_KEY", srv.Key)
	require.NoError(t, run(t.Context(), nil, io.Discard))
}

func TestTheBuiltInSandboxIsSaidToProveNothing(t *testing.T) {
	exampletest.Point(t, "", "")
	var out strings.Builder
	require.NoError(t, run(t.Context(), nil, &out))
	assert.Contains(t, out.String(), "This says nothing about Casa")
}

func TestAFieldThatNoToolHasIsReportedOnceWithTheShape(t *testing.T) {
	exampletest.Sandbox(t, casatest.WithCatalog(func(tools []casa.CatalogTool) []casa.CatalogTool {
		for i := range tools {
			tools[i].Allowed, tools[i].Parameters = nil,
				[]byte(`[{"name":"home","example":"Elm","needed":false},{"name":"year","example":2026}]`)
		}
		return tools[1:]
	}))
	var out strings.Builder
	require.EqualError(t, run(t.Context(), nil, &out), "1 of 6 checks differ")
	assert.Contains(t, out.String(), `
  the catalog has another shape:
    body: object
    body.tools: array
    body.tools[]: object
    body.tools[].confirm: string
    body.tools[].description: string
    body.tools[].name: string
    body.tools[].parameters: array
    body.tools[].parameters[]: object
    body.tools[].parameters[].example: number or string
    body.tools[].parameters[].name: string
    body.tools[].parameters[].needed: boolean
    body.tools[].scope: string
  "search_inventory": Casa does not have it
ok `)
}

func TestKeysThatAreDataStayOutOfTheShape(t *testing.T) {
	assert.Equal(t, `    body: object
    body.<tool>: object
    body.<tool>.properties: object
    body.<tool>.properties.<parameter>: null or object
    body.homes: object
    body.homes.<other>: boolean`,
		describeShape([]byte(`{"list_tasks":{"properties":{"home":{}}},"list_notes":{"properties":{"limit":null}},"homes":{"12 Elm Street":true,"Lake":true}}`)))
}

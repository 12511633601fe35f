package agent_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// count returns how many of Casa's tools and the Mind's two endpoints are like that.
func count(like func(*spec.Tool) bool) (n int) {
	for _, tool := range append([]*spec.Tool{spec.Mind, spec.Suggest}, spec.Tools...) {
		if like(tool) {
			n++
		}
	}
	return n
}

func TestWhatIsOffered(t *testing.T) {
	srv := sandbox(t)
	asks, files := new(person).option(), agent.WithFiles(receipts())
	all := count(func(*spec.Tool) bool { return true })
	allAsking := count(func(t *spec.Tool) bool { return t.Confirm })
	fileless := count(func(t *spec.Tool) bool { return !t.NeedsFiles })
	asking := count(func(t *spec.Tool) bool { return t.Confirm && !t.NeedsFiles })
	reads := count(func(t *spec.Tool) bool { return !t.Writes })
	ofMind := count(func(t *spec.Tool) bool { return t.Scope == casa.ScopeMindRead || t.Scope == casa.ScopeMindSuggest })
	for name, tc := range map[string]struct {
		opts           []agent.Option
		tools, confirm int
	}{
		"default":      {nil, fileless - asking, 0},
		"approver":     {[]agent.Option{asks}, fileless, asking},
		"everything":   {[]agent.Option{asks, files}, all, allAsking},
		"deferred":     {[]agent.Option{agent.WithDeferredApproval(), files}, all, allAsking},
		"no approval":  {[]agent.Option{agent.WithoutApproval(), files}, all, 0},
		"own choice":   {[]agent.Option{asks, agent.WithApprovalFor("create_task")}, fileless, asking + 1},
		"one less":     {[]agent.Option{asks, agent.WithoutApprovalFor("update_task")}, fileless, asking - 1},
		"read only":    {[]agent.Option{asks, files, agent.WithReadOnly()}, reads, 0},
		"scopes":       {[]agent.Option{agent.WithScopes(casa.ScopeMindRead, casa.ScopeMindSuggest)}, ofMind, 0},
		"no scopes":    {[]agent.Option{agent.WithScopes()}, 0, 0},
		"no names":     {[]agent.Option{agent.WithTools()}, 0, 0},
		"intersection": {[]agent.Option{agent.WithTools("list_tasks", "create_task"), agent.WithReadOnly()}, 1, 0},
	} {
		ts := toolset(t, srv.Client(), tc.opts...)
		offered := names(ts.Tools(), nil)
		assert.Len(t, offered, tc.tools, name)
		assert.Len(t, names(ts.Tools(), func(tool agent.Tool) bool { return tool.Confirm }), tc.confirm, name)
		if !slices.Contains(offered, "run_irrigation_zone") {
			require.ErrorIs(t, call(t, ts, "run_irrigation_zone", `{"minutes":5}`).Err, agent.ErrNotOffered)
		}
	}
	assert.Empty(t, srv.Calls())
}

func TestBadOptions(t *testing.T) {
	for want, opts := range map[string][]agent.Option{
		`no tool "list_task"`:   {agent.WithTools("list_task")},
		`no tool "water"`:       {agent.WithApprovalFor("water"), agent.WithDeferredApproval()},
		`no scope "read"`:       {agent.WithScopes("read")},
		"WithApprovalFor needs": {agent.WithApprovalFor("create_expense")},
		"contradict":            {new(person).option(), agent.WithoutApproval()},
		"needs WithApprover":    {agent.WithTools("create_expense")},
		"needs WithFiles":       {agent.WithTools("attach_file"), agent.WithoutApproval()},
		"each other": {
			agent.WithDeferredApproval(),
			agent.WithApprovalFor("create_task"),
			agent.WithoutApprovalFor("create_task"),
		},
		"approval options":     {new(person).option(), agent.WithDeferredApproval()},
		"WithWaterExpiry need": {agent.WithWaterExpiry(0)},
		`no tool "stop"`:       {agent.WithoutApprovalFor("stop")},
		"above zero":           {agent.WithExpiry(0)},
		"at least 2048":        {agent.WithMaxOutput(100)},
	} {
		_, err := agent.NewToolset(sandbox(t).Client(), opts...)
		require.ErrorIs(t, err, casa.ErrInvalid)
		require.ErrorContains(t, err, want)
	}
}

// plainSchema is all that the providers have in common. Anything else fails to decode.
type plainSchema struct {
	Type, Description           string
	Enum, Required              []string
	Minimum, Maximum, MaxLength int
	Items                       *plainSchema
	Properties                  map[string]plainSchema
}

func TestSchemasAreFlatAndPlain(t *testing.T) {
	withFiles := 0
	for _, tool := range toolset(t, sandbox(t).Client(), agent.WithoutApproval(), agent.WithFiles(receipts())).Tools() {
		var schema plainSchema
		dec := json.NewDecoder(bytes.NewReader(tool.InputSchema))
		dec.DisallowUnknownFields()
		require.NoError(t, dec.Decode(&schema), tool.Name)
		assert.Equal(t, "object", schema.Type)
		assert.NotNil(t, schema.Properties, tool.Name)
		assert.Less(t, len(tool.Description), 1024)
		for name, p := range schema.Properties {
			assert.NotEmpty(t, p.Description, tool.Name+" "+name)
			switch name {
			case "files":
				withFiles++
			case "clear":
				assert.NotEmpty(t, p.Items.Enum)
			default:
				assert.Contains(t, []string{"string", "number", "integer", "boolean"}, p.Type)
			}
		}
	}
	assert.Equal(t, count(func(t *spec.Tool) bool { return t.TakesFiles }), withFiles)

	for _, opts := range [][]agent.Option{nil, {agent.WithFiles(receipts()), agent.WithScopes(casa.ScopeRecordWrite)}} {
		for _, tool := range toolset(t, sandbox(t).Client(), opts...).Tools() {
			assert.NotContains(t, string(tool.InputSchema), `"files"`)
		}
	}
}

func TestDefinitionsAreSmall(t *testing.T) {
	const guidesOwn = 925 // bytes for the average tool in Casa's guide
	var definitions []map[string]any
	for _, tool := range toolset(t, sandbox(t).Client(), agent.WithoutApproval(), agent.WithFiles(receipts())).Tools() {
		definitions = append(
			definitions,
			map[string]any{"name": tool.Name, "description": tool.Description, "input_schema": tool.InputSchema},
		)
	}
	encoded, err := json.Marshal(definitions)
	require.NoError(t, err)
	t.Log(len(encoded), "bytes for all", len(definitions), "definitions, with files")
	assert.LessOrEqual(t, len(encoded)/len(definitions), guidesOwn*82/100)
}

func TestToolsAreTheCallersToChange(t *testing.T) {
	ts := toolset(t, sandbox(t).Client())
	clear(ts.Tools()[0].InputSchema)
	assert.True(t, json.Valid(ts.Tools()[0].InputSchema))
}

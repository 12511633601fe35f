package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

// project is a folder with an openapi.json and a guide.md.
type project struct {
	t    *testing.T
	root string
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

// newProject returns a project in which every section of the guide is marked as reviewed.
func newProject(t *testing.T, spec, guide string) project {
	p := project{t, t.TempDir()}
	require.NoError(t, os.WriteFile(filepath.Join(p.root, "openapi.json"), []byte(contentOf(t, spec)), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(p.root, "guide.md"), []byte(guide), 0o600))
	digestsPath := filepath.Join(p.root, reviewedFile)
	require.NoError(t, os.MkdirAll(filepath.Dir(digestsPath), 0o700))
	text, err := readGuide(p.root, "guide.md")
	require.NoError(t, err)
	require.NoError(t, writeDigests(digestsPath, digestSections(text)))
	return p
}

// edited returns the invented project, with one text of its guide replaced.
func edited(t *testing.T, before, after string) project {
	guide := contentOf(t, "testdata/guide.md")
	require.Contains(t, guide, before)
	return newProject(t, "testdata/openapi.json", strings.Replace(guide, before, after, 1))
}

func (p project) sync(args ...string) (string, error) {
	var out strings.Builder
	err := run(p.root, args, &out)
	return out.String(), err
}

func (p project) spec() string { return contentOf(p.t, filepath.Join(p.root, "openapi.json")) }

const (
	agrees   = "openapi.json agrees with the guide.\n"
	lastPart = "### Scope `pets:write`"
	feedPet  = "#### `feed_pet`\n\nscope `pets:write` · Writes · checked against `home.pets` (edit)\n\nGives \"food\".\n\n```json\n" +
		`{"type": "object", "properties": {"home": {"type": "string"}, "cups": {"type": "number", "description": "Up to a bowl (max 4)."}}, "required": ["cups"]}` + "\n```\n\n"
)

func TestTheSameGuideHasNoDifferencesHoweverItComes(t *testing.T) {
	guide := contentOf(t, "testdata/guide.md")
	windows := strings.ReplaceAll(guide, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	require.NoError(t, err)
	for _, text := range []string{guide, windows, "\ufeff" + windows, utf16} {
		p := newProject(t, "testdata/openapi.json", text)
		srv := httptest.NewServer(http.FileServer(http.Dir(p.root)))
		for _, args := range [][]string{{"guide.md"}, {filepath.Join(p.root, "guide.md")}, {srv.URL + "/guide.md"}, {"guide.md", "-write"}} {
			out, err := p.sync(args...)
			require.NoError(t, err)
			assert.Equal(t, agrees, out)
		}
		srv.Close()
		assert.Equal(t, contentOf(t, "testdata/openapi.json"), p.spec())
	}
}

func TestChangesAreListedAndThenApplied(t *testing.T) {
	for _, tc := range []struct {
		before, after, listed string
		old, written          string // the one change of the spec
	}{
		{"2.1.0", "2.2.0", `the version is "2.2.0" in the guide, and "2.1.0" in the spec`, "2.1.0", "2.2.0"},
		{"| 30 |", "| 1,200 |", "is 1200 in the guide, and 30 in the spec", `Key": 30`, `Key": 1200`},
		{"4, one", "6, one", "suggestionsPerMinutePerAccount", `Account": 4`, `Account": 6`},
		{"one at a time", "two at a time", "suggestionsAtOnce", `Once": 1`, `Once": 2`},
		{"| 2 |", "| 8 |", "Attachments per call", `"maxItems": 2`, `"maxItems": 8`},
		{"3 MB", "25 MB", "Size of one attachment", "3145728", "26214400"},
		{"1,500", "900", "Length of a memory suggestion", "1500", "900"},
		{"80 char", "99 char", "correlationId", `"maxLength": 80`, `"maxLength": 99`},
		{"up to 20", "up to 40", "source", `"maxLength": 20`, `"maxLength": 40`},
		{"| Adding pets. |", "| Adding pets. |\n| `vet:call` | Calls. |", "the scope vet:call is new", `"adds pets"`, `"adds pets", "vet:call": "allows the tools that name it"`},
		{"scope `pets:read` ·", "scope `pets:write` ·", "list_pets: scope", `"scope": "pets:read"`, `"scope": "pets:write"`},
		{"`home.pets` (view)", "`zoo` (view)", "list_pets: module", `"home.pets", "capability": "view"`, `"zoo", "capability": "view"`},
		{"(create)", "(edit)", "create_pet: capability", `"create",`, `"edit",`},
		{"· Reads", "· Reads (spends AI budget)", "list_pets: spendsAI", `false, "spendsAI": false`, `false, "spendsAI": true`},
		{"· Reads", "· Writes", "list_pets: writes", `false, "spendsAI": false, "confirm": false`, `true, "spendsAI": false, "confirm": false, "askFirst": true`},
		{" · the in-app assistant asks a person before running this", "", "create_pet: confirm", `"confirm": true`, `"confirm": false, "askFirst": true`},
		{`["name"]`, `["name", "born"]`, "create_pet: required", `["name"]`, `["name", "born"]`},
		{`["name"]`, `[]`, "create_pet: required", `["name"]`, `[]`},
		{`"type": "object",`, `"required": ["limit"],`, "list_pets: required", `"confirm": false},`, `"confirm": false},` + "\n        " + `"required": ["limit"],`},
		{"(max 25)", "(max 50)", "limit's maximum is 50", `"maximum": 25`, `"maximum": 50`},
		{"1–200", "2–200", "weight's minimum is 2", `1, "maximum": 200`, `2, "maximum": 200`},
		{"dog, or", "dog, newt, or", `species's value "newt" is new`, `"fish"]`, `"fish", "newt"]`},
		{"fish.", "fish. Else 'other'.", `species's value "other" is new`, `"fish"]`, `"fish", "other"]`},
		{`"name": {"type": "string"`, `"name": {"type": "number"`, `name's type is "number"`,
			`"string", "description": "Our words.", "x-label": "Called"`, `"number", "description": "Our words.", "x-label": "Called", "format": "double"`},
		{`"species": {"type": "string"`, `"species": {"type": "boolean"`, `species's type is "boolean"`,
			`"$ref": "#/components/schemas/Species", "description": "Its kind."`, `"description": "Its kind.", "type": "boolean"`},
		{`"born":`, `"is_shy": {"type": "boolean", "description": "Hides?"}, "born":`, "create_pet: the parameter is_shy is new",
			`"maximum": 200}`, `"maximum": 200},` + "\n          " + `"is_shy": {"type": "boolean", "description": "The is shy.", "x-unreviewed": true}`},
	} {
		t.Run(tc.listed, func(t *testing.T) {
			p := edited(t, tc.before, tc.after)
			original := p.spec()
			out, err := p.sync("guide.md")
			require.ErrorIs(t, err, errDiffers)
			assert.Contains(t, out, tc.listed)
			assert.Equal(t, 1, strings.Count(out, "\n- "), out)
			assert.Equal(t, original, p.spec())

			out, err = p.sync("-write", "guide.md")
			require.NoError(t, err, out)
			assert.Equal(t, strings.ReplaceAll(original, tc.old, tc.written), p.spec())
		})
	}
}

func TestWhatOnlyAPersonCanSettleIsNeverApplied(t *testing.T) {
	for _, tc := range [][3]string{
		{"#### `list_pets`", "", "the tool list_pets is no longer in the guide"},
		{`"born": {"type": "string", "description": "Its birthday."},`, "", "the parameter born is no longer in the guide"},
		{"cat, dog,", "cat,", `value "dog" is no longer in the guide`},
		{" (1–200)", "", "weight's maximum is no longer in the guide"},
		{"| Attachments per call | 2 |\n", "", `"Attachments per call" (maxItems) is no longer in the guide`},
		{"| 30 |", "| 30 |\n| Calls per day | 500 |", `the limit "Calls per day" of "500" is new`},
		{"3 MB", "1 GB", `"1 GB" in the guide, which specsync cannot read`},
		{"casa.example", "other.example", "the base URL"},
		{"args, ", "args, idempotencyKey?, ", "POST /tools with the field idempotencyKey? is new"},
		{"`POST /suggest`", "`PUT /suggest`", "POST /suggest is no longer in the guide"},
		{"· Writes", "· Reads", "create_pet: the guide now calls it a read"},
		{"(view)", "(view) · deprecated", `no rule for the flag "deprecated"`},
		{`"born":`, `"toys": {"type": "array"}, "born":`, `no rule for the parameter "toys"`},
		{`"born": {"type": "string"`, `"born": {"type": ["string", "null"]`, `no rule for the parameter "born"`},
		{`"born": {`, `"born": {"pattern": "^2", `, `no rule for the keyword "pattern" of born`},
	} {
		p := edited(t, tc[0], tc[1])
		out, err := p.sync("-write", "guide.md")
		require.ErrorIs(t, err, errDiffers, tc[2])
		assert.Contains(t, out, tc[2])
		assert.Equal(t, contentOf(t, "testdata/openapi.json"), p.spec(), tc[2])
	}
}

func TestANewWriteAsksFirstAndStaysListedUntilItIsReviewed(t *testing.T) {
	p := edited(t, lastPart, feedPet+lastPart)
	out, err := p.sync("-write", "guide.md")
	require.NoError(t, err)
	assert.Contains(t, out, "the tool feed_pet is new")

	doc, err := readSpec(filepath.Join(p.root, "openapi.json"))
	require.NoError(t, err)
	added := doc.Components.Schemas.Get("FeedPetArgs")
	assert.True(t, added.Tool.Writes && added.Tool.AskFirst)
	assert.False(t, added.Tool.Confirm)
	assert.Equal(t, []string{"cups"}, added.Required)
	assert.InDelta(t, 4, doc.Property("FeedPetArgs", "cups").Maximum, 0)

	out, err = p.sync("guide.md")
	require.NoError(t, err)
	for _, chore := range []string{"add its method", "take askFirst out", "describe the parameter cups", "Up to a bowl"} {
		assert.Contains(t, out, chore)
	}
	assert.NotContains(t, out, "parameter home")
}

func TestAToolWithoutParametersIsAStructUntilItHasOne(t *testing.T) {
	const ping = "#### `ping`\n\nscope `pets:read` · Reads\n\n```json\n{\"properties\": {}}\n```\n"
	guide := contentOf(t, "testdata/guide.md") + ping
	p := newProject(t, "testdata/openapi.json", guide)
	require.NoError(t, run(p.root, []string{"-write", "guide.md"}, io.Discard))
	assert.Contains(t, p.spec(), `"x-go-type": "struct{}"`)

	p = newProject(t, filepath.Join(p.root, "openapi.json"), strings.Replace(guide, "{}", `{"loud": {"type": "boolean"}}`, 1))
	require.NoError(t, run(p.root, []string{"-write", "guide.md"}, io.Discard))
	assert.NotContains(t, p.spec(), "x-go-type")
}

func TestTheRealSpecStaysValidWithNewTools(t *testing.T) {
	p := newProject(t, "../../../openapi.json", contentOf(t, "testdata/guide.md")+feedPet)
	_, err := p.sync("-write", "guide.md")
	require.ErrorIs(t, err, errDiffers, "the invented guide lacks Casa's tools")

	doc, err := openapi3.NewLoader().LoadFromData([]byte(p.spec()))
	require.NoError(t, err)
	require.NoError(t, doc.Validate(t.Context()))
	call := doc.Components.Schemas["ToolCall"].Value
	last := call.OneOf[len(call.OneOf)-1]
	assert.Equal(t, last.Ref, call.Discriminator.Mapping["feed_pet"].Ref)
	assert.Contains(t, last.Value.AllOf[1].Value.Properties["args"].Value.Properties, "cups")
	assert.Contains(t, doc.Components.Schemas, "ListTasksArgs")
}

func TestABadGuideIsNamedAndChangesNothing(t *testing.T) {
	for _, tc := range [][3]string{
		{`"limit": {`, `"limit" {`, `the tool "list_pets": its schema`},
		{"scope `pets:read` · ", "", `the tool "list_pets": it needs a line with its scope`},
		{"· Reads", "· Deletes", `"Deletes" where Reads or Writes belongs`},
		{"`list_pets`", "`create_pet`", "listed twice"},
		{"`list_pets`", "`list \"pets\"`", "its name is not made of"},
	} {
		p := edited(t, tc[0], tc[1])
		_, err := p.sync("-write", "guide.md")
		require.ErrorContains(t, err, tc[2])
		assert.Equal(t, contentOf(t, "testdata/openapi.json"), p.spec())
	}

	p := newProject(t, "testdata/openapi.json", "<html>Sign in</html>")
	srv := httptest.NewServer(http.NotFoundHandler())
	defer srv.Close()
	require.ErrorContains(t, run(p.root, []string{"guide.md"}, io.Discard), "not Casa's guide in Markdown")
	require.ErrorContains(t, run(p.root, []string{srv.URL}, io.Discard), "404")
	require.ErrorIs(t, run(p.root, []string{"gone.md"}, io.Discard), os.ErrNotExist)
	require.ErrorContains(t, run(p.root, nil, io.Discard), "give one guide")
}

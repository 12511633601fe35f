package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// reviewedProject returns the invented project, and the text of its guide.
func reviewedProject(t *testing.T) (project, string) {
	guide := contentOf(t, "testdata/guide.md")
	return newProject(t, "testdata/openapi.json", guide), guide
}

func (p project) publish(guide string) {
	require.NoError(p.t, os.WriteFile(filepath.Join(p.root, "guide.md"), []byte(guide), 0o600))
}

func (p project) digests() string { return contentOf(p.t, filepath.Join(p.root, reviewedFile)) }

func fingerprintIn(out string) string { return firstGroup(regexp.MustCompile(`-reviewed (\w+)`), out) }

func TestAChangeThatTheParserMissesIsReported(t *testing.T) {
	for _, tc := range []struct{ before, after, listed string }{
		{"Pounds", "Kilograms", `"create_pet" has changed`},
		{"Shows the pets.", "Shows the pets, and feeds them.", `"list_pets" has changed`},
		{"## Limits", "## Billing\n\nEach call costs a cent.\n\n## Limits", `"Billing" is new`},
		{"## Tool reference", "## Limits\n\nMore.\n\n## Tool reference", `"Limits (2)" is new`},
		{"## Tool reference\n\n", "", `"Tool reference" is gone`},
		{"# An invented", "Withdrawn.\n\n# An invented", `"(before the first heading)" is new`},
		{"### Scope `pets:read`", "### Scope `pets:read` — Deprecated.", `"Scope pets:read" has changed`},
		{"A suggestion may", "```sh\n# a comment\n```\nA suggestion may", `"Limits" has changed`},
	} {
		p, guide := reviewedProject(t)
		p.publish(strings.Replace(guide, tc.before, tc.after, 1))
		out, err := p.sync("guide.md")
		require.ErrorIs(t, err, errUnreviewed, tc.listed)
		require.NotErrorIs(t, err, errDiffers)
		assert.Contains(t, out, tc.listed)
		assert.Equal(t, 1, strings.Count(out, "\n- "), out)
		assert.NotContains(t, out, agrees)
	}
}

func TestAnEditOfAnyLineIsReported(t *testing.T) {
	p, guide := reviewedProject(t)
	lines := strings.Split(guide, "\n")
	for i, line := range lines {
		lines[i] = line + "x"
		p.publish(strings.Join(lines, "\n"))
		lines[i] = line
		_, err := p.sync("guide.md")
		require.ErrorIs(t, err, errUnreviewed, "line %d", i+1)
	}
}

func TestLineEndsAreNoChange(t *testing.T) {
	p, guide := reviewedProject(t)
	for _, text := range []string{
		"\ufeff" + strings.ReplaceAll(guide, "\n", "\r\n"), strings.ReplaceAll(guide, "\n", "\r"),
		strings.TrimSpace(guide), guide + "\n\n",
	} {
		p.publish(text)
		out, err := p.sync("guide.md")
		require.NoError(t, err)
		assert.Equal(t, agrees, out)
	}
}

func TestOnlyASeparateStepMarksTheGuideAsReviewed(t *testing.T) {
	p, guide := reviewedProject(t)
	before := p.digests()
	guide = strings.Replace(guide, "(max 25)", "(max 50)", 1)
	p.publish(guide)
	out, _ := p.sync("guide.md")
	fingerprint := fingerprintIn(out)

	_, err := p.sync("-reviewed", fingerprint, "guide.md")
	require.ErrorIs(t, err, errDiffers, "the spec does not follow the guide yet")
	_, err = p.sync("-write", "-reviewed", fingerprint, "guide.md")
	require.ErrorContains(t, err, "separate runs")
	_, err = p.sync("-write", "guide.md")
	require.ErrorIs(t, err, errUnreviewed)
	require.NotErrorIs(t, err, errDiffers)

	p.publish(strings.Replace(guide, "Pounds", "Kilograms", 1))
	_, err = p.sync("-reviewed", fingerprint, "guide.md")
	require.ErrorContains(t, err, "does not have the fingerprint", "nobody has read this version")
	assert.Equal(t, before, p.digests())

	p.publish(guide)
	_, err = p.sync("-reviewed", fingerprint, "guide.md")
	require.NoError(t, err)
	out, err = p.sync("guide.md")
	require.NoError(t, err)
	assert.Equal(t, agrees, out)
	assert.NotContains(t, p.digests(), "Pounds")
}

func TestEveryToolOfTheRealSpecHasAReviewedSection(t *testing.T) {
	reviewed, err := readDigests(filepath.Join("../../..", reviewedFile))
	require.NoError(t, err)
	doc, err := readSpec("../../../openapi.json")
	require.NoError(t, err)
	for _, schema := range doc.Components.Schemas {
		if tool := schema.Value.Tool; tool != nil && !schema.Value.Unreviewed {
			assert.Contains(t, reviewed, tool.Name)
		}
	}
}

package connect_test

import (
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/examples/internal/connect"
	"github.com/casa-sdk/casa-go/examples/internal/exampletest"
)

func TestAccountNames(t *testing.T) {
	for _, tc := range []struct {
		useReal              bool
		baseURL, given, want string
	}{
		{true, "", "", "CASA_KEY at dear.casa"},
		{true, " https://Dear.Casa/api/agent/external/tools", "", "CASA_KEY at dear.casa"},
		{false, "http://127.0.0.1:4010/", "", "CASA_SANDBOX_KEY at 127.0.0.1:4010"},
		{true, "", "family-17", "family-17"},
		{false, "", "family-17", "family-17, CASA_SANDBOX_KEY at dear.casa"},
	} {
		exampletest.Point(t, tc.baseURL, "the-spare-key")
		t.Setenv("CASA_KEY", "the-real-key")
		t.Setenv("CASA_ACCOUNT", tc.given)
		account, err := connect.Choose(tc.useReal)
		require.NoError(t, err)
		assert.Equal(t, tc.want, account.Name)
		assert.False(t, account.BuiltIn())
	}
}

func TestErrorsNameTheVariable(t *testing.T) {
	exampletest.Point(t, "https://example.com/the-spare-key", "the-spare-key")
	_, err := connect.Choose(true)
	require.ErrorContains(t, err, "set CASA_KEY")
	_, err = connect.Choose(false)
	require.ErrorContains(t, err, "CASA_BASE_URL contains the key")
	assert.NotContains(t, err.Error(), "the-spare-key")
}

func TestAnIgnoredKeyIsReportedOnStandardError(t *testing.T) {
	exampletest.Point(t, "", "")
	t.Setenv("CASA_KEY", "the-real-key")
	stderr, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	require.NoError(t, err)
	defer stderr.Close()
	defer func(old *os.File) { os.Stderr = old }(os.Stderr)
	os.Stderr = stderr

	account, err := connect.Choose(false)
	require.NoError(t, err)
	assert.True(t, account.BuiltIn())
	conn, err := account.Open(io.Discard, casa.WithHome("Elm"))
	require.NoError(t, err)
	defer conn.Close()
	assert.Equal(t, "Elm", conn.Client.Home())

	written, err := os.ReadFile(stderr.Name())
	require.NoError(t, err)
	assert.Equal(t, "CASA_KEY is set, but this run does not use it and will not reach its account.\n", string(written))
}

func TestFlags(t *testing.T) {
	var out strings.Builder
	parse := func(line string) (bool, []string, error) {
		flags := connect.NewFlags("Usage: example [A [B]]", &out)
		useReal := flags.Real()
		err := flags.Parse(strings.Fields(line), 2)
		return *useReal, flags.Args(), err
	}
	useReal, args, err := parse("a -real -- -h")
	require.NoError(t, err)
	assert.True(t, useReal)
	assert.Equal(t, []string{"a", "-h"}, args)

	_, _, err = parse("a b c")
	require.EqualError(t, err, `unexpected argument "c" (-h shows the usage)`)
	_, _, err = parse("-rael")
	require.ErrorContains(t, err, "not defined: -rael")
	assert.Empty(t, out.String())

	_, _, err = parse("a --help")
	require.ErrorIs(t, err, flag.ErrHelp)
	assert.Contains(t, out.String(), "Usage: example [A [B]]\n\nFlags:\n  -real\n")
}

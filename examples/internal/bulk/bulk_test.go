package bulk_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
	"github.com/casa-sdk/casa-go/examples/internal/bulk"
	"github.com/casa-sdk/casa-go/examples/internal/bulk/bulktest"
	"github.com/casa-sdk/casa-go/examples/internal/connect"
	"github.com/casa-sdk/casa-go/examples/internal/exampletest"
)

// newUser gives the test its own configuration folder, and a sandbox that both keys lead to.
func newUser(t *testing.T) (srv *casatest.Server, config string) {
	home := t.TempDir()
	for _, variable := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(variable, home)
	}
	config, err := os.UserConfigDir()
	require.NoError(t, err)
	srv = exampletest.Sandbox(t)
	t.Setenv(connect.RealKey, srv.Key)
	bulktest.Keyboard(t, func() io.Reader { return nil })
	return srv, filepath.Join(config, "casa-go")
}

// addTasks is an example that makes a task for each of its arguments.
func addTasks(ctx context.Context, line string) (string, error) {
	var out strings.Builder
	flags := connect.NewFlags("", &out)
	options := bulk.AddFlags(flags)
	if err := flags.Parse(strings.Fields(line), connect.AnyNumber); err != nil {
		return "", err
	}
	err := options.Run(ctx, bulk.Job{KeyPrefix: "task/", Send: func(ctx context.Context, client *casa.Client) error {
		for _, title := range flags.Args() {
			if _, err := client.CreateTask(
				ctx,
				casa.CreateTaskArgs{Title: title},
				casa.WithIdempotencyKey("task/"+title),
			); err != nil {
				return err
			}
		}
		return nil
	}}, &out)
	return out.String(), err
}

func TestOnlyAnApprovalSendsTheFirstRealRun(t *testing.T) {
	srv, _ := newUser(t)
	out, err := addTasks(t.Context(), "-real Paint")
	require.ErrorContains(t, err, "-yes")
	assert.Contains(t, out, `"Paint"`)
	for _, answer := range []string{"", "\n", "n\n", "yes, but\n", "y"} {
		bulktest.Type(t, answer)
		_, err := addTasks(t.Context(), "-real Paint")
		require.ErrorContains(t, err, "nothing was sent", answer)
	}
	ctx, interrupt := context.WithCancel(t.Context())
	silent, keys := io.Pipe()
	defer keys.Close()
	bulktest.Keyboard(t, func() io.Reader {
		interrupt()
		return silent
	})
	_, err = addTasks(ctx, "-real Paint")
	require.ErrorContains(t, err, "nothing was sent")
	assert.Empty(t, srv.Calls())

	bulktest.Type(t, " Yes\r\n")
	_, err = addTasks(t.Context(), "-real Paint")
	require.NoError(t, err)
	bulktest.Type(t, "no\n")
	_, err = addTasks(t.Context(), "-real Paint Sand")
	require.NoError(t, err, "a later run does not ask")
	assert.Len(t, srv.Calls(), 2)
}

func TestADryRunChangesNoStore(t *testing.T) {
	srv, folder := newUser(t)
	out, err := addTasks(t.Context(), "-real -dry-run -yes Paint")
	require.NoError(t, err)
	assert.Contains(t, out, "Writes in all: 1")
	assert.NoDirExists(t, folder)
	assert.Empty(t, srv.Calls())

	_, err = addTasks(t.Context(), "-real -yes Paint")
	require.NoError(t, err)
	before, err := os.ReadFile(filepath.Join(folder, "store.db"))
	require.NoError(t, err)
	t.Setenv("CASA_HOME", "Oak")
	for line, want := range map[string]string{"-real -former-home= Sand": "1", "Paint Sand": "2"} {
		out, err = addTasks(t.Context(), "-dry-run "+line)
		require.NoError(t, err)
		assert.Contains(t, out, "Writes in all: "+want)
	}
	after, err := os.ReadFile(filepath.Join(folder, "store.db"))
	require.NoError(t, err)
	assert.Equal(t, before, after)
	assert.Len(t, srv.Calls(), 1)
}

func TestASandboxDoesNotCountForAnotherCasa(t *testing.T) {
	first, _ := newUser(t)
	second := casatest.NewServer(casatest.WithKey(first.Key))
	defer second.Close()
	t.Setenv("CASA_ACCOUNT", "ours")
	for _, srv := range []*casatest.Server{first, second} {
		t.Setenv("CASA_BASE_URL", srv.URL)
		_, err := addTasks(t.Context(), "Paint")
		require.NoError(t, err)
		assert.Len(t, srv.Calls(), 1)
	}
	_, err := addTasks(t.Context(), "-real -yes Paint")
	require.NoError(t, err)
	assert.Len(t, second.Calls(), 2)

	t.Setenv("CASA_BASE_URL", first.URL)
	for _, line := range []string{"-real", "-real -dry-run"} { // even with no write to make
		_, err = addTasks(t.Context(), line)
		require.ErrorContains(t, err, second.URL)
		require.ErrorContains(t, err, first.URL)
	}
}

func TestOnlyTheUserCanSayWhoseANewKeyIs(t *testing.T) {
	srv, _ := newUser(t)
	write := func(key, account string) error {
		t.Setenv(connect.SandboxKey, key)
		t.Setenv("CASA_ACCOUNT", account)
		_, err := addTasks(t.Context(), "Paint")
		return err
	}
	require.ErrorIs(t, write("a-mistyped-key", ""), casa.ErrUnauthorized)
	require.NoError(t, write(srv.Key, ""))

	newKey := srv.NewKey(casa.ScopeRecordWrite)
	require.ErrorContains(t, write(newKey, ""), "CASA_ACCOUNT=default")
	for _, account := range []string{"another", "default", ""} {
		require.NoError(t, write(newKey, account))
		assert.Len(t, srv.Records("task"), 2)
	}
}

package localstore_test

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/examples/internal/connect"
	"github.com/casa-sdk/casa-go/examples/internal/exampletest"
	"github.com/casa-sdk/casa-go/examples/internal/localstore"
)

func TestAFileIsPrivateAndWhereItWasAskedFor(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no file modes, and no ? in a name")
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	for _, path := range []string{"", filepath.Join(home, "new", "what? 50% #1.db")} {
		store, err := localstore.Open(t.Context(), connect.Account{Variable: connect.SandboxKey}, path)
		require.NoError(t, err)
		store.Close()
		assert.Contains(t, store.Path, home)
		info, err := os.Stat(store.Path)
		require.NoError(t, err)
		assert.Positive(t, info.Size())
		assert.EqualValues(t, 0o600, info.Mode().Perm())
	}
}

func TestTheBuiltInSandboxKeepsNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "store.db")
	store, err := localstore.Open(t.Context(), connect.Account{}, path)
	require.NoError(t, err)
	store.Close()
	assert.NoFileExists(t, path)
}

func TestOnlyTheUserCanSayWhoseANewKeyIs(t *testing.T) {
	for _, variable := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(variable, t.TempDir())
	}
	srv := exampletest.Sandbox(t)
	write := func(key, account string) (replayed bool, err error) {
		t.Setenv(connect.SandboxKey, key)
		t.Setenv("CASA_ACCOUNT", account)
		session, err := localstore.Connect(t.Context(), false, "", io.Discard)
		if err != nil {
			return false, err
		}
		defer session.Close()
		res, err := session.Client.CreateTask(t.Context(), casa.CreateTaskArgs{Title: "a"}, casa.WithIdempotencyKey("a"))
		return err == nil && res.Replayed, err
	}
	_, err := write("a-mistyped-key", "")
	require.ErrorIs(t, err, casa.ErrUnauthorized)
	_, err = write(srv.Key, "")
	require.NoError(t, err)

	newKey := srv.NewKey(casa.ScopeRecordWrite)
	_, err = write(newKey, "")
	require.ErrorContains(t, err, "CASA_ACCOUNT=default")
	for _, account := range []string{"another", "default", ""} {
		replayed, err := write(newKey, account)
		require.NoError(t, err)
		assert.Equal(t, account != "another", replayed)
	}
}

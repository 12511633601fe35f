// Package bulktest stands in for the person who runs a bulk example.
package bulktest

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/examples/internal/bulk"
	"github.com/casa-sdk/casa-go/examples/internal/connect"
	"github.com/casa-sdk/casa-go/examples/internal/localstore"
)

// Keyboard replaces [bulk.Keyboard] with open until the test ends. To simulate having no terminal, open returns
// nil.
func Keyboard(t *testing.T, open func() io.Reader) {
	before := bulk.Keyboard
	t.Cleanup(func() { bulk.Keyboard = before })
	bulk.Keyboard = open
}

// Type answers each question with text.
func Type(t *testing.T, text string) {
	Keyboard(t, func() io.Reader { return strings.NewReader(text) })
}

// Settle settles every write in doubt that the store at path holds for the sandbox's account. A write whose
// correlation ID is in found is marked as done, with an empty record ID. The others are marked as not done.
func Settle(t *testing.T, path string, found ...string) {
	account, err := connect.Choose(false)
	require.NoError(t, err)
	store, err := localstore.OpenExisting(t.Context(), path)
	require.NoError(t, err)
	defer store.Close()
	conn, err := account.Open(io.Discard, casa.WithStore(store, account.Name))
	require.NoError(t, err)
	defer conn.Close()
	doubts, err := conn.Client.WritesInDoubt(t.Context())
	require.NoError(t, err)
	for _, doubt := range doubts {
		if slices.Contains(found, doubt.CorrelationID) {
			require.NoError(t, conn.Client.SettleAsDone(t.Context(), doubt, ""))
		} else {
			require.NoError(t, conn.Client.SettleAsNotDone(t.Context(), doubt))
		}
	}
}

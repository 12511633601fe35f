package localstore

import (
	"context"
	"fmt"
	"io"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/examples/internal/connect"
)

// Session is a client that remembers its writes in a local store.
type Session struct {
	*connect.Casa
	Store   *Store
	Account string // its name in the store
}

// Connect chooses the account, opens the store as [Open] does, and says on log where both are.
func Connect(ctx context.Context, useReal bool, path string, log io.Writer) (*Session, error) {
	account, err := connect.Choose(useReal)
	if err != nil {
		return nil, err
	}
	store, err := Open(ctx, account, path)
	if err != nil {
		return nil, err
	}
	conn, err := account.Open(log, casa.WithStore(store, account.Name))
	if err != nil {
		store.Close()
		return nil, err
	}
	if store.Path != "" {
		fmt.Fprintln(log, "Store:", store.Path)
	}
	return &Session{conn, store, account.Name}, nil
}

// Close closes the client and the store.
func (s *Session) Close() {
	s.Casa.Close()
	s.Store.Close()
}

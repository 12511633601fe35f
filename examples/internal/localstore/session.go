package localstore

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casastore"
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
	session := &Session{conn, store, account.Name}
	if store.Path == "" {
		return session, nil
	}
	fmt.Fprintln(log, "Store:", store.Path)
	if path == "" {
		if err := session.checkKey(ctx, account); err != nil {
			session.Close()
			return nil, err
		}
	}
	return session, nil
}

// checkKey keeps a second account from taking the first one's writes for its own in the
// user's one store. Casa gives no account id, so only the user can tell it from a new key.
func (s *Session) checkKey(ctx context.Context, account connect.Account) error {
	const entryKey = "examples/key-mark"
	last, err := s.Store.Get(ctx, s.Account, entryKey)
	if err != nil || string(last.Value) == account.KeyMark {
		return err
	}
	if last.Value != nil && !account.Named {
		writes, err := s.Client.KeyedWrites(ctx, "")
		if err != nil {
			return err
		}
		if len(writes) > 0 {
			return fmt.Errorf("the store remembers writes that were made with another key. If this key is for the same account, "+
				"run once with CASA_ACCOUNT=%s. If it is for another, always set CASA_ACCOUNT to a name for that one", connect.DefaultName)
		}
	}
	_, err = s.Store.Put(ctx, s.Account, casastore.Entry{Key: entryKey, Version: rand.Text(), Value: []byte(account.KeyMark)}, last.Version)
	return err
}

// Close closes the client and the store.
func (s *Session) Close() {
	s.Casa.Close()
	s.Store.Close()
}

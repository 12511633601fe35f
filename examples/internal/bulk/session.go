package bulk

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/examples/internal/connect"
	"github.com/casa-sdk/casa-go/examples/internal/localstore"
)

// Session is a client that remembers its writes in a local store.
type Session struct {
	*connect.Casa
	account connect.Account
	store   *localstore.Store
	plan    *casa.Plan // nil unless it is a dry run
}

// open connects to the account and its store, and says on log where they are.
func open(ctx context.Context, account connect.Account, path string, dryRun bool, log io.Writer) (*Session, error) {
	store, err := openStore(ctx, account, path, dryRun)
	if err != nil {
		return nil, err
	}
	session := &Session{account: account, store: store}
	opts := []casa.Option{casa.WithStore(store.Store, account.Name)}
	if dryRun {
		session.plan = &casa.Plan{}
		opts = append(opts, casa.WithDryRun(session.plan))
	}
	session.Casa, err = account.Open(log, opts...)
	if err != nil {
		store.Close()
		return nil, err
	}
	if store.Path != "" {
		fmt.Fprintln(log, "Store:", store.Path)
	}
	return session, nil
}

// openStore creates no file for a dry run.
func openStore(ctx context.Context, account connect.Account, path string, dryRun bool) (*localstore.Store, error) {
	if !dryRun || account.BuiltIn() {
		return localstore.Open(ctx, account, path)
	}
	store, err := localstore.OpenExisting(ctx, path)
	if errors.Is(err, localstore.ErrNoStore) {
		return localstore.InMemory(), nil
	}
	return store, err
}

// checkAccount returns an error if the store's writes may belong to another account. They would otherwise be
// skipped as done in an account that never received them.
//
// For any store, KeyedWrites fails if the store was used with another base URL. For the default store, checkAccount
// also fails if the API key has changed and CASA_ACCOUNT is not set.
func (s *Session) checkAccount(ctx context.Context, isDefaultStore bool) error {
	writes, err := s.Client.KeyedWrites(ctx, "")
	if err != nil || !isDefaultStore {
		return err
	}

	// Casa's API gives no account id, so only the user knows whether a different key belongs to another account or
	// is a replacement for the same one.
	const name = "examples/key-mark"
	last, err := s.Note(ctx, name)
	if err != nil || string(last.Value) == s.account.KeyMark {
		return err
	}
	usedWithAnotherKey := last.Value != nil && len(writes) > 0
	if usedWithAnotherKey && !s.account.Named {
		return fmt.Errorf("the store remembers writes that were made with another key. "+
			"If this key is for the same account, run once with CASA_ACCOUNT=%s. "+
			"If it is for another, always set CASA_ACCOUNT to a name for that one", connect.DefaultName)
	}
	return s.SetNote(ctx, last, s.account.KeyMark)
}

// Note returns a key-value entry that an example keeps in the store for its own use. It is unrelated to notes in
// Casa. The entry's Version is "" if it has not been set yet.
func (s *Session) Note(ctx context.Context, name string) (casastore.Entry, error) {
	note, err := s.store.Get(ctx, s.account.Name, name)
	note.Key = name
	return note, err
}

// SetNote gives an entry from [Session.Note] that value, unless this is a dry run.
func (s *Session) SetNote(ctx context.Context, note casastore.Entry, value string) error {
	if s.plan != nil {
		return nil
	}
	entry := casastore.Entry{Key: note.Key, Version: rand.Text(), Value: []byte(value)}
	_, err := s.store.Put(ctx, s.account.Name, entry, note.Version)
	return err
}

func (s *Session) close() {
	s.Close()
	s.store.Close()
}

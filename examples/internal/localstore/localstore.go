// Package localstore opens the SQLite file in which the examples remember their writes.
package localstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // the driver

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casasql"
	"github.com/casa-sdk/casa-go/examples/internal/connect"
)

// FlagUsage describes a -store flag whose value is the path for [Open].
const FlagUsage = "remember writes in this SQLite `FILE`, and not in casa-go/store.db in your configuration folder"

// ErrNoStore means that there is no file at a path, or that the database there is not a store.
var ErrNoStore = errors.New("there is no store at that path")

// Store is an open store. Pass the embedded field Store to casa.WithStore, and not this wrapper. The wrapper hides
// the optional method ListPrefix, without which a client reads every key to find those with a prefix.
type Store struct {
	casa.Store
	Path string // empty if it is in memory

	// These are nil if it is in memory.
	db   *sql.DB
	file *casasql.Store
}

// InMemory returns a store that ends with the program.
func InMemory() *Store { return &Store{Store: casa.NewMemoryStore()} }

// Open opens the store at path. If path is empty, it opens the default store in the user's configuration folder. A
// new file and its folders are private to the user. The built-in sandbox forgets its records, so it gets a store in
// memory whatever the path.
func Open(ctx context.Context, account connect.Account, path string) (*Store, error) {
	if account.BuiltIn() {
		return InMemory(), nil
	}
	return openFile(ctx, path, true)
}

// OpenExisting is like [Open], but creates no file and no table. If there is
// no store at path, its error matches [ErrNoStore].
func OpenExisting(ctx context.Context, path string) (*Store, error) {
	return openFile(ctx, path, false)
}

func openFile(ctx context.Context, path string, create bool) (*Store, error) {
	options := "mode=rw&_pragma=fullfsync(1)"
	if !create {
		// This is for the query that looks for the table. Package casasql waits for locks by itself.
		options += "&_pragma=busy_timeout(10000)"
	}
	if path == "" {
		dir, err := os.UserConfigDir()
		if err != nil {
			return nil, fmt.Errorf("name a file for the store with -store: %w", err)
		}
		path = filepath.Join(dir, "casa-go", "store.db")
		// A write-ahead log needs fewer syncs. Only this file gets one, because a path that the user names
		// may be on a shared drive, where the log does not work.
		if create {
			options += "&_pragma=journal_mode(WAL)"
		}
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("the store %s: %w", path, err)
	}
	store := &Store{Path: absolute}
	if err := store.connect(ctx, options, create); err != nil {
		store.Close()
		return nil, fmt.Errorf("the store %s: %w", path, err)
	}
	return store, nil
}

func (s *Store) connect(ctx context.Context, options string, create bool) error {
	info, err := os.Stat(s.Path)
	switch {
	case err == nil && info.IsDir():
		return errors.New("it is a folder, so name the .db file in it")
	case create:
		err = createPrivate(s.Path)
	case errors.Is(err, fs.ErrNotExist):
		return ErrNoStore
	}
	if err != nil {
		return err
	}
	// The path is given as a URL, so that a question mark in it does not start the options.
	urlPath := "/" + strings.TrimPrefix(filepath.ToSlash(s.Path), "/")
	dsn := url.URL{Scheme: "file", Path: urlPath, RawQuery: options}
	s.db, err = sql.Open("sqlite", dsn.String())
	if err != nil {
		return err
	}
	if !create {
		err := s.db.QueryRowContext(ctx, `SELECT 1 FROM sqlite_schema WHERE name = 'casa_entries'`).Scan(new(int))
		if errors.Is(err, sql.ErrNoRows) {
			return ErrNoStore
		}
		if err != nil {
			return err
		}
	}
	s.file, err = casasql.New(ctx, s.db)
	s.Store = s.file
	return err
}

// Accounts returns the names of the accounts in a store that is a file.
func (s *Store) Accounts(ctx context.Context) ([]string, error) { return s.file.Accounts(ctx) }

// createPrivate creates the file if it is missing. SQLite would create it readable by every user.
func createPrivate(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

// Close closes the file. Every change is already on disk.
func (s *Store) Close() {
	if s.db != nil {
		_ = s.db.Close()
	}
}

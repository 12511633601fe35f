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

// Store is an open store.
type Store struct {
	casa.Store
	Path string // empty if it is in memory
	db   *sql.DB
}

// Open opens the store at path, or the user's own if path is empty. A new file
// and its folders are private to the user. The built-in sandbox forgets its
// records, so it gets a store in memory whatever the path.
func Open(ctx context.Context, account connect.Account, path string) (*Store, error) {
	if account.BuiltIn() {
		return &Store{Store: casa.NewMemoryStore()}, nil
	}
	options := ""
	if path == "" {
		dir, err := os.UserConfigDir()
		if err != nil {
			return nil, fmt.Errorf("name a file for the store with -store: %w", err)
		}
		// A write-ahead log needs fewer syncs. A path that the user names may be on a shared drive, where it does not work.
		path, options = filepath.Join(dir, "casa-go", "store.db"), "_pragma=journal_mode(WAL)"
	}
	store, err := openFile(ctx, path, options)
	if err != nil {
		return nil, fmt.Errorf("the store %s: %w", path, err)
	}
	return store, nil
}

func openFile(ctx context.Context, path, options string) (*Store, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := createPrivate(path); err != nil {
		return nil, err
	}
	// As a URL, so that a ? in the path stays part of it.
	dsn := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options}
	db, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		return nil, err
	}
	store, err := casasql.New(ctx, db)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Store{Store: store, Path: path, db: db}, nil
}

// createPrivate makes the file if it is missing, which SQLite would make readable to all.
func createPrivate(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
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

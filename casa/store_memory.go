package casa

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/casa-sdk/casa-go/casa/casastore"
)

// NewMemoryStore returns a store that forgets everything when the process
// ends. It suits tests and single runs.
func NewMemoryStore() Store {
	return &memoryStore{
		accounts: map[string]map[string]casastore.Entry{},
		groups:   map[memoryGroup]map[string]struct{}{},
	}
}

type memoryStore struct {
	mu sync.Mutex

	// accounts holds the entries by account and then by key.
	accounts map[string]map[string]casastore.Entry

	// groups holds the keys in each group, so that listing a group does not read the whole account.
	groups map[memoryGroup]map[string]struct{}
}

type memoryGroup struct{ account, name string }

var _ casastore.PrefixLister = (*memoryStore)(nil)

func (s *memoryStore) Get(_ context.Context, account, key string) (casastore.Entry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.accounts[account][key], nil
}

func (s *memoryStore) Put(_ context.Context, account string, entry casastore.Entry, ifVersion string) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	current, exists := s.accounts[account][entry.Key]
	if current.Version != ifVersion {
		return false, nil
	}
	if exists {
		s.remove(account, current)
	}
	s.add(account, entry)
	return true, nil
}

func (s *memoryStore) Delete(_ context.Context, account, key, ifVersion string) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	current, exists := s.accounts[account][key]
	if !exists || current.Version != ifVersion {
		return false, nil
	}
	s.remove(account, current)
	return true, nil
}

func (s *memoryStore) List(ctx context.Context, account, group string) ([]casastore.Entry, error) {
	return s.ListPrefix(ctx, account, group, "")
}

func (s *memoryStore) ListPrefix(_ context.Context, account, group, prefix string) ([]casastore.Entry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var entries []casastore.Entry
	for key := range s.groups[memoryGroup{account, group}] {
		if strings.HasPrefix(key, prefix) {
			entries = append(entries, s.accounts[account][key])
		}
	}
	// A fixed order makes the tests that use this store repeatable.
	slices.SortFunc(entries, func(a, b casastore.Entry) int { return strings.Compare(a.Key, b.Key) })
	return entries, nil
}

func (s *memoryStore) DeleteExpired(_ context.Context, now time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for account, entries := range s.accounts {
		for _, entry := range entries {
			if !entry.Expires.IsZero() && !entry.Expires.After(now) {
				s.remove(account, entry)
			}
		}
	}
	return nil
}

func (s *memoryStore) DeleteAccount(_ context.Context, account string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, entry := range s.accounts[account] {
		s.remove(account, entry)
	}
	return nil
}

func (s *memoryStore) add(account string, entry casastore.Entry) {
	if s.accounts[account] == nil {
		s.accounts[account] = map[string]casastore.Entry{}
	}
	s.accounts[account][entry.Key] = entry

	if entry.Group == "" {
		return
	}
	group := memoryGroup{account, entry.Group}
	if s.groups[group] == nil {
		s.groups[group] = map[string]struct{}{}
	}
	s.groups[group][entry.Key] = struct{}{}
}

// remove also drops the maps that it empties, so that a finished account or group takes no memory.
func (s *memoryStore) remove(account string, entry casastore.Entry) {
	delete(s.accounts[account], entry.Key)
	if len(s.accounts[account]) == 0 {
		delete(s.accounts, account)
	}

	group := memoryGroup{account, entry.Group}
	delete(s.groups[group], entry.Key)
	if len(s.groups[group]) == 0 {
		delete(s.groups, group)
	}
}

package casa

import (
	"context"
	"sync"
	"time"

	"github.com/casa-sdk/casa-go/casa/casastore"
)

// NewMemoryStore returns a store that forgets everything when the process
// ends. It suits tests and single runs.
func NewMemoryStore() Store { return &memoryStore{} }

type memoryStore struct {
	mu       sync.Mutex
	accounts map[string]*memoryAccount
}

type memoryAccount struct {
	entries map[string]casastore.Entry
	groups  map[string]map[string]struct{} // the keys in each group
}

// account returns an empty account, which is not kept, for a name that has no entries.
func (s *memoryStore) account(name string) *memoryAccount {
	if a := s.accounts[name]; a != nil {
		return a
	}
	return &memoryAccount{entries: map[string]casastore.Entry{}, groups: map[string]map[string]struct{}{}}
}

func (s *memoryStore) Get(_ context.Context, account, key string) (casastore.Entry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.account(account).entries[key], nil
}

func (s *memoryStore) Put(_ context.Context, account string, entry casastore.Entry, ifVersion string) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.account(account)
	if a.entries[entry.Key].Version != ifVersion {
		return false, nil
	}
	a.leaveGroup(entry.Key)
	a.entries[entry.Key] = entry
	if entry.Group != "" {
		if a.groups[entry.Group] == nil {
			a.groups[entry.Group] = map[string]struct{}{}
		}
		a.groups[entry.Group][entry.Key] = struct{}{}
	}
	if s.accounts == nil {
		s.accounts = map[string]*memoryAccount{}
	}
	s.accounts[account] = a
	return true, nil
}

func (s *memoryStore) Delete(_ context.Context, account, key, ifVersion string) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if entry, ok := s.account(account).entries[key]; !ok || entry.Version != ifVersion {
		return false, nil
	}
	s.remove(account, key)
	return true, nil
}

func (s *memoryStore) List(_ context.Context, account, group string) (entries []casastore.Entry, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.account(account)
	for key := range a.groups[group] {
		entries = append(entries, a.entries[key])
	}
	return entries, nil
}

func (s *memoryStore) DeleteExpired(_ context.Context, now time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, a := range s.accounts {
		for key, entry := range a.entries {
			if !entry.Expires.IsZero() && !entry.Expires.After(now) {
				s.remove(name, key)
			}
		}
	}
	return nil
}

func (s *memoryStore) DeleteAccount(_ context.Context, account string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.accounts, account)
	return nil
}

func (s *memoryStore) remove(account, key string) {
	a := s.accounts[account]
	a.leaveGroup(key)
	delete(a.entries, key)
	if len(a.entries) == 0 {
		delete(s.accounts, account)
	}
}

func (a *memoryAccount) leaveGroup(key string) {
	group := a.entries[key].Group
	delete(a.groups[group], key)
	if len(a.groups[group]) == 0 {
		delete(a.groups, group)
	}
}

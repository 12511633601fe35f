// Package storetest checks that a store does what [casastore.Store] requires.
package storetest

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/casa-sdk/casa-go/casa/casastore"
)

// TestStore runs every check on store, and returns an error that lists what it found wrong:
//
//	if err := storetest.TestStore(t.Context(), store); err != nil {
//		t.Fatal(err)
//	}
//
// It checks [casastore.PrefixLister] too, if store has that method.
//
// It works in accounts with random names and removes them afterwards. It also
// removes any other entry that expired before the year 2001. It cannot tell
// whether a change would survive a power cut.
func TestStore(ctx context.Context, store casastore.Store) error {
	var problems []error
	for _, check := range checks {
		account := "storetest " + rand.Text()
		s := &session{ctx: ctx, store: store, account: account, other: strings.ToLower(account)}
		check.run(s)
		s.noError("DeleteAccount", store.DeleteAccount(ctx, s.account))
		s.noError("DeleteAccount", store.DeleteAccount(ctx, s.other))
		if s.problem != nil {
			problems = append(problems, fmt.Errorf("%s: %w", check.name, s.problem))
		}
	}
	return errors.Join(problems...)
}

// session is one check's view of the store. It keeps only the first problem, since the rest follow from it.
type session struct {
	ctx            context.Context
	store          casastore.Store
	account, other string // they differ only in case
	problem        error
}

func (s *session) expect(ok bool, format string, args ...any) {
	if !ok && s.problem == nil {
		s.problem = fmt.Errorf(format, args...)
	}
}

func (s *session) noError(method string, err error) { s.expect(err == nil, "%s: %w", method, err) }

func (s *session) put(account string, e casastore.Entry, ifVersion string, want bool) {
	got, err := s.store.Put(s.ctx, account, e, ifVersion)
	s.noError("Put", err)
	s.expect(got == want, "Put of %s with ifVersion %.40q returned %t", describe(e), ifVersion, got)
}

func (s *session) add(account string, entries ...casastore.Entry) {
	for _, e := range entries {
		s.put(account, e, "", true)
	}
}

func (s *session) delete(account, key, ifVersion string, want bool) {
	got, err := s.store.Delete(s.ctx, account, key, ifVersion)
	s.noError("Delete", err)
	s.expect(got == want, "Delete of %.40q with ifVersion %.40q returned %t", key, ifVersion, got)
}

func (s *session) get(account, key string, want casastore.Entry) {
	got, err := s.store.Get(s.ctx, account, key)
	s.noError("Get", err)
	s.expect(same(got, want), "Get of %.40q returned %s, want %s", key, describe(got), describe(want))
}

// list checks a group's entries. The caller gives want sorted by key.
func (s *session) list(account, group string, want ...casastore.Entry) {
	got, err := s.store.List(s.ctx, account, group)
	s.listed(fmt.Sprintf("List of %.40q", group), got, err, want)
}

func (s *session) listed(call string, got []casastore.Entry, err error, want []casastore.Entry) {
	s.noError(call, err)
	byKey := func(a, b casastore.Entry) int { return strings.Compare(a.Key, b.Key) }
	got = slices.SortedFunc(slices.Values(got), byKey)
	s.expect(slices.EqualFunc(got, want, same), "%s returned %s, want %s", call, describe(got...), describe(want...))
}

func same(a, b casastore.Entry) bool {
	return a.Key == b.Key && a.Version == b.Version && a.Group == b.Group &&
		bytes.Equal(a.Value, b.Value) && a.Expires.Equal(b.Expires)
}

func describe(entries ...casastore.Entry) string {
	const shown = 3
	var parts []string
	for _, e := range entries[:min(len(entries), shown)] {
		parts = append(parts, fmt.Sprintf("{key %.40q, version %.40q, group %.40q, value %.20q of %d bytes, expires %s}",
			e.Key, e.Version, e.Group, e.Value, len(e.Value), e.Expires.UTC().Format(time.RFC3339Nano)))
	}
	if len(entries) > shown {
		parts = append(parts, fmt.Sprintf("and %d more", len(entries)-shown))
	}
	return "[" + strings.Join(parts, " ") + "]"
}

package storetest

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/casa-sdk/casa-go/casa/casastore"
)

const (
	maxName  = 1024
	maxValue = 64 << 20
	racers   = 8
)

var checks = []struct {
	name string
	run  func(*session)
}{
	{"Put compares versions", putComparesVersions},
	{"Delete compares versions", deleteComparesVersions},
	{"names compare byte for byte", namesCompareExactly},
	{"values are any bytes", valuesAreAnyBytes},
	{"List follows the groups", listFollowsGroups},
	{"ListPrefix compares bytes", listPrefixComparesBytes},
	{"accounts are apart", accountsAreApart},
	{"entries expire only by DeleteExpired", entriesExpire},
	{"one of many callers wins", oneCallerWins},
}

var none casastore.Entry

func entry(key, group string) casastore.Entry {
	return casastore.Entry{Key: key, Version: rand.Text(), Group: group, Value: []byte(rand.Text())}
}

func putComparesVersions(s *session) {
	first, second := entry("k", "g"), entry("k", "")
	first.Expires = time.Date(2200, time.March, 4, 5, 6, 7, 8e6, time.FixedZone("", 3600))
	s.get(s.account, "k", none)
	s.put(s.account, first, "absent", false)
	s.get(s.account, "k", none)
	s.add(s.account, first)
	s.put(s.account, second, "", false)
	s.put(s.account, second, second.Version, false)
	s.get(s.account, "k", first)
	s.put(s.account, second, first.Version, true)
	s.put(s.account, entry("k", ""), first.Version, false)
	s.get(s.account, "k", second)
}

func deleteComparesVersions(s *session) {
	e := entry("k", "")
	s.delete(s.account, "k", "", false)
	s.add(s.account, e)
	s.delete(s.account, "k", "", false)
	s.delete(s.account, "k", "other", false)
	s.get(s.account, "k", e)
	s.delete(s.account, "k", e.Version, true)
	s.delete(s.account, "k", e.Version, false)
	s.put(s.account, entry("k", ""), e.Version, false)
	s.get(s.account, "k", none)
	s.add(s.account, entry("k", ""))
}

// longName is random, so that an index cannot compress it.
func longName() (name string) {
	for len(name) < maxName {
		name += rand.Text()
	}
	return name[:maxName]
}

func namesCompareExactly(s *session) {
	s.account = longName()
	long := longName()[1:]
	names := []string{
		"a", "A", "a ", "a/b", "a%", "a_", "\u00e9", "e\u0301", "1", "01", "1.0",
		`'";--\`, "$1", "\n", "🏠", "🏡", long + "x", long + "y",
	}
	var entries []casastore.Entry
	for _, name := range names {
		entries = append(entries, casastore.Entry{Key: name, Version: name, Group: name, Value: []byte(name)})
	}
	s.add(s.account, entries...)
	for _, e := range entries {
		s.get(s.account, e.Key, e)
		s.list(s.account, e.Group, e)
	}
	s.delete(s.account, "a", "A", false)
	s.put(s.account, entry("1", ""), "01", false)
}

func valuesAreAnyBytes(s *session) {
	largest := make([]byte, maxValue)
	_, _ = rand.Read(largest)
	for i, value := range [][]byte{nil, {}, {0}, []byte("\xff\x00\\x41"), []byte("12"), largest} {
		e := entry(strconv.Itoa(i), "")
		e.Value = value
		s.add(s.account, e)
		s.get(s.account, e.Key, e)
	}
}

func listFollowsGroups(s *session) {
	a, b, moved, loose := entry("a", "g"), entry("b", "g"), entry("b", "h"), entry("b", "")
	s.list(s.account, "g")
	s.add(s.account, a, b, entry("c", ""), entry("g", "g/more"))
	s.put(s.account, moved, "stale", false)
	s.list(s.account, "g", a, b)
	s.put(s.account, moved, b.Version, true)
	s.list(s.account, "g", a)
	s.list(s.account, "h", moved)
	s.put(s.account, loose, moved.Version, true)
	s.list(s.account, "h")
	s.delete(s.account, "a", a.Version, true)
	s.list(s.account, "g")
}

func listPrefixComparesBytes(s *session) {
	lister, ok := s.store.(casastore.PrefixLister)
	if !ok {
		return
	}
	const last = "\U0010ffff"
	keys := []string{
		"a", "A", "a ", "ab", "a/", "a/b", "a0", "a%", "a%b", "a_", "a_b", `a\`, `a\b`, "a*", "a[b]", "a'",
		"a\x7f", "b", "1", "10", "2",
		"e", "e\u0301", "\u00e8", "\u00e9", "\u00e9a", "\ud7ff", "\ue000", "\ufffd", "\uffff", "🏠", "🏠a", "🏡",
		"a" + last, "a" + last + "b", last, strings.Repeat(last, maxName/len(last)), longName(),
	}
	slices.Sort(keys)
	var entries []casastore.Entry
	prefixes := []string{"", "%", "_", "absent", "a\x00", "\xff", "\xc3a"}
	for _, key := range keys {
		entries = append(entries, entry(key, "g"))
		prefixes = append(prefixes, key, key[:1], key[:len(key)-1])
	}
	s.add(s.account, entries...)
	s.add(s.account, entry("a/other", "g/more"), entry("a/loose", ""))
	s.add(s.other, entry("a/theirs", "g"))
	for _, prefix := range prefixes {
		lacksPrefix := func(e casastore.Entry) bool { return !strings.HasPrefix(e.Key, prefix) }
		want := slices.DeleteFunc(slices.Clone(entries), lacksPrefix)
		got, err := lister.ListPrefix(s.ctx, s.account, "g", prefix)
		s.listed(fmt.Sprintf("ListPrefix of %.40q", prefix), got, err, want)
	}
}

func accountsAreApart(s *session) {
	ours, theirs := entry("k", "g"), entry("k", "g")
	s.add(s.account, ours, entry("loose", ""))
	s.get(s.other, "k", none)
	s.put(s.other, theirs, ours.Version, false)
	s.delete(s.other, "k", ours.Version, false)
	s.add(s.other, theirs)
	s.list(s.account, "g", ours)

	// A store that joins the account and the key must not confuse these two.
	longer := s.other + "/a"
	s.add(s.other, entry("a/b", ""))
	s.add(longer, entry("b", ""))
	s.noError("DeleteAccount", s.store.DeleteAccount(s.ctx, longer))

	s.noError("DeleteAccount", s.store.DeleteAccount(s.ctx, s.account))
	s.get(s.account, "k", none)
	s.get(s.account, "loose", none)
	s.list(s.account, "g")
	s.list(s.other, "g", theirs)
}

func entriesExpire(s *session) {
	now := time.Date(2001, time.January, 1, 0, 0, 0, 0, time.UTC)
	before, due, later := entry("a", "g"), entry("b", "g"), entry("c", "g")
	never, renewed := entry("d", "g"), entry("e", "g")
	before.Expires, due.Expires, later.Expires = now.Add(-time.Hour), now, now.Add(time.Millisecond)
	old := entry("e", "g")
	old.Expires = before.Expires
	s.add(s.account, before, due, later, never, old)
	s.add(s.other, due)
	s.put(s.account, renewed, old.Version, true)
	s.put(s.account, entry("a", ""), "", false)
	s.get(s.account, "a", before)
	s.list(s.account, "g", before, due, later, never, renewed)

	s.noError("DeleteExpired", s.store.DeleteExpired(s.ctx, now))
	s.list(s.account, "g", later, never, renewed)
	s.get(s.account, "a", none)
	s.get(s.other, "b", none)
}

func oneCallerWins(s *session) {
	for round := range 10 {
		key := fmt.Sprint("k", round)
		current := none
		for range 2 { // The first race adds the entry, and the second replaces it.
			var entries [racers]casastore.Entry
			winner := s.race("Put", func(i int) (bool, error) {
				entries[i] = entry(key, "")
				return s.store.Put(s.ctx, s.account, entries[i], current.Version)
			})
			current = entries[winner]
			s.get(s.account, key, current)
		}
		s.race("Delete", func(int) (bool, error) { return s.store.Delete(s.ctx, s.account, key, current.Version) })
	}
}

// race returns which of the concurrent tries succeeded.
func (s *session) race(method string, try func(racer int) (bool, error)) (winner int) {
	var won [racers]bool
	var errs [racers]error
	var wg sync.WaitGroup
	start := make(chan struct{})
	for i := range racers {
		wg.Go(func() {
			<-start
			won[i], errs[i] = try(i)
		})
	}
	close(start)
	wg.Wait()
	winners := 0
	for i := range racers {
		s.noError(method, errs[i])
		if won[i] {
			winner, winners = i, winners+1
		}
	}
	s.expect(winners == 1, "%d of %d concurrent calls of %s with one ifVersion returned true", winners, racers, method)
	return winner
}

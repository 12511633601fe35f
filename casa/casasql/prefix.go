package casasql

import (
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/casa-sdk/casa-go/casa/casastore"
)

const (
	longestKey       = 1024 // bytes, by the rules of casastore.Store
	firstProbeOffset = 64   // rows
)

// highestSuffix is appended to a prefix to get an upper bound for all the keys that have the prefix.
var highestSuffix = strings.Repeat(string(unicode.MaxRune), longestKey/utf8.UTFMax)

// ListPrefix implements [casastore.PrefixLister].
func (s *Store) ListPrefix(ctx context.Context, account, group, prefix string) ([]casastore.Entry, error) {
	first := validPrefix(prefix)
	last := first + highestSuffix
	condition, err := s.cheaperCondition(ctx, account, group, first, last)
	if err != nil {
		return nil, err
	}
	entries, err := s.entries(ctx, condition, account, group, first, last)
	lacksPrefix := func(entry casastore.Entry) bool { return !strings.HasPrefix(entry.Key, prefix) }
	return slices.DeleteFunc(entries, lacksPrefix), err
}

// cheaperCondition returns a condition that reads either the index of keys or the index of groups, whichever has
// fewer rows to read. To find out, it asks each index for a matching row at an offset, and raises the offset until
// one index has no row there. The databases' query planners cannot tell which is cheaper, and a single index on both
// columns would exceed PostgreSQL's limit on the size of an index row.
//
// Appending an empty string to a column keeps the planner from using that column's index. Ordering by a column
// that has a range condition makes the planner use it.
func (s *Store) cheaperCondition(ctx context.Context, account, group, first, last string) (string, error) {
	const (
		probe      = `SELECT 1 FROM casa_entries WHERE account = $1 AND `
		probeKeys  = probe + `entry_key BETWEEN $2 AND $3 ORDER BY entry_key LIMIT 1 OFFSET $4`
		probeGroup = probe + `entry_group BETWEEN $2 AND $3 ORDER BY entry_group LIMIT 1 OFFSET $4`
	)
	for offset := firstProbeOffset; ; offset *= 4 {
		more, err := s.exists(ctx, probeKeys, account, first, last, offset)
		if !more {
			return `entry_group || '' = $2 AND entry_key BETWEEN $3 AND $4`, err
		}
		more, err = s.exists(ctx, probeGroup, account, group, group, offset)
		if !more {
			return inGroup + ` AND entry_key || '' BETWEEN $3 AND $4`, err
		}
	}
}

// validPrefix returns the part of s before its first NUL or invalid UTF-8, which PostgreSQL would refuse.
func validPrefix(s string) string {
	for i, r := range s {
		if r == 0 || !strings.HasPrefix(s[i:], string(r)) {
			return s[:i]
		}
	}
	return s
}

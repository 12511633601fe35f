package ledger

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/casa-sdk/casa-go/casa/casastore"
)

// Writes returns the writes of a group whose IDs start with prefix, in the order of their IDs.
func (l *Ledger) Writes(ctx context.Context, group, prefix string) ([]Write, error) {
	byID := map[string]Write{}
	// An entry can move into or out of the unfinished group at any time.
	// Listing that group both before and after the other finds an entry that moves either way.
	groups := []string{unfinishedGroup, group, unfinishedGroup}
	if group == UserKeys {
		// Each change by Ensure moves its entry out of the group and back. A second round finds an entry that did so
		// during the first. To be missed now, a key must make two writes that each span one listing of its group.
		groups = append(groups, group, unfinishedGroup)
	}
	for _, listed := range groups {
		writes, err := l.listWrites(ctx, listed, prefix)
		if err != nil {
			return nil, err
		}
		for _, write := range writes {
			byID[write.ID] = write
		}
	}
	writes := slices.SortedFunc(maps.Values(byID), func(a, b Write) int { return strings.Compare(a.ID, b.ID) })
	return slices.DeleteFunc(writes, func(write Write) bool { return write.FirstWrite().State == NotSent }), nil
}

// InDoubt returns the writes in doubt, oldest first. For a write that
// is under way, it waits up to one lease to learn whether the sender is alive.
func (l *Ledger) InDoubt(ctx context.Context) ([]Write, error) {
	unfinished, err := l.listWrites(ctx, unfinishedGroup, "")
	if err != nil {
		return nil, err
	}
	var doubts []Write
	for _, write := range unfinished {
		if isVersion1Change(write) {
			write, err = l.upgradeChange(ctx, write)
		}
		if err == nil && write.UnderWay() {
			write, err = l.awaitChange(ctx, write)
		}
		if err != nil {
			return nil, err
		}
		if write.State == InDoubt {
			doubts = append(doubts, write)
		}
	}
	slices.SortFunc(doubts, func(a, b Write) int { return a.SentAt.Compare(b.SentAt) })
	return doubts, nil
}

func (l *Ledger) listWrites(ctx context.Context, group, prefix string) ([]Write, error) {
	entries, err := callStore(ctx, l, func() ([]casastore.Entry, error) {
		return listPrefix(ctx, l.Store, l.Account, group, prefix)
	})
	if err != nil {
		return nil, err
	}
	writes := make([]Write, len(entries))
	for i, entry := range entries {
		writes[i], err = decode(entry)
		if err != nil {
			return nil, err
		}
	}
	return writes, nil
}

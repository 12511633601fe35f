package casa

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/answer"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// RenameHome tells the store that the home which was called from is now called
// to, for all the account's keys. It sends nothing: rename the home in the app.
// The keys themselves keep their names. A from of "" stands for the writes that
// named no home. After an error, call it again.
//
// It is [ErrInvalid] if no key has either home, or if to is another home with keys of its own.
func (c *Client) RenameHome(ctx context.Context, from, to string) error {
	return c.explain(c.renameHome(ctx, from, to), fmt.Sprintf("renaming the home %.200q", from))
}

func (c *Client) renameHome(ctx context.Context, from, to string) error {
	if err := checkStoredName(to, c.transport.Key); err != nil {
		return transport.Invalid("its new name %w", err)
	}
	writes, err := c.userWrites(ctx, "")
	if err != nil {
		return err
	}
	oldHome, newHome := keysInHome(writes, from), keysInHome(writes, to)
	switch {
	case len(writes) > 0 && len(oldHome) == 0 && len(newHome) == 0:
		return transport.Invalid("no key has that home")
	case from == to:
		return nil
	case areTwoHomes(oldHome, newHome):
		return transport.Invalid("%q is another home with keys of its own, such as %q, and the two would merge: "+
			"if it is the same home after all, Adopt each record again with the new name in Home", to, newHome[0].Name)
	}
	for _, write := range oldHome {
		_, err := c.ledger.Change(ctx, write.ID, func(stored ledger.Write) (ledger.Event, error) {
			if !hasWrite(stored) || stored.Contents.Home != from {
				return nil, nil // it has changed since the keys were listed
			}
			return ledger.Edit(func(write *ledger.Write) { renameHomeOf(write, from, to) }), nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func renameHomeOf(write *ledger.Write, from, to string) {
	all := []*ledger.Contents{&write.Contents}
	if write.First != nil {
		write.First = new(*write.First) // others may share the original
		all = append(all, &write.First.Contents, &write.Before)
	}
	for _, contents := range all {
		if contents.Home == from {
			contents.Home = to
			contents.FormerHome = cmp.Or(contents.FormerHome, &from)
		}
	}
}

// keysInHome returns the writes that went to that home. It leaves out the writes of tools that take no home.
func keysInHome(writes []ledger.Write, home string) []ledger.Write {
	return slices.DeleteFunc(slices.Clone(writes), func(write ledger.Write) bool {
		name := write.FirstWrite().Tool
		tool := spec.Lookup(name)
		takesNoHome := name == spec.Suggest.Name || tool != nil && !tool.TakesHome()
		return takesNoHome || write.Contents.Home != home
	})
}

// areTwoHomes reports whether the keys under a home's old name and those under its new name belong to different homes.
// One home can have keys under both names, if a sync ran before RenameHome did, or if RenameHome failed halfway.
func areTwoHomes(oldHome, newHome []ledger.Write) bool {
	if len(oldHome) == 0 || len(newHome) == 0 {
		return false
	}
	if oldID, newID := homeID(oldHome), homeID(newHome); oldID != "" && newID != "" {
		return oldID != newID
	}
	from := oldHome[0].Contents.Home
	if from == "" {
		return false // a write that names no home goes to the account's only one
	}
	// Casa's ids for the homes are not known. So the two names count as one home only if every key under the new name
	// was renamed from the old name, or from one of that home's earlier names.
	oldNames := map[string]bool{from: true}
	for _, write := range oldHome {
		if former := write.Contents.FormerHome; former != nil {
			oldNames[*former] = true
		}
	}
	return slices.ContainsFunc(newHome, func(write ledger.Write) bool {
		former := write.Contents.FormerHome
		return former == nil || !oldNames[*former]
	})
}

// homeID returns the id that Casa gave for the home of those writes, or "" if none of them has one.
func homeID(writes []ledger.Write) string {
	for _, write := range writes {
		if created := answer.Decode(write.FirstWrite().Answer).Created; created != nil && created.HomeID != "" {
			return created.HomeID
		}
	}
	return ""
}

// homeCheck is a result of mayBeOneHome.
type homeCheck struct {
	from, to  string
	mayBeOne  bool
	checkedAt time.Time
}

// mayBeOneHome reports whether RenameHome would accept those names. It only decides the advice in an error of Ensure.
// After a home has been renamed in the app, a job gets that error for each of its keys, and each check would read all
// the keys. So for a large account, the last result is cached for a few seconds.
func (c *Client) mayBeOneHome(ctx context.Context, from, to string) bool {
	last := c.homeCheck.Load()
	isSameQuestion := last != nil && last.from == from && last.to == to
	if isSameQuestion && time.Since(last.checkedAt) < reuseOwnersFor {
		return last.mayBeOne
	}
	writes, err := c.userWrites(ctx, "")
	if err != nil {
		return false
	}
	mayBeOne := !areTwoHomes(keysInHome(writes, from), keysInHome(writes, to))
	if len(writes) >= reuseOwnersFrom {
		c.homeCheck.Store(&homeCheck{from: from, to: to, mayBeOne: mayBeOne, checkedAt: time.Now()})
	}
	return mayBeOne
}

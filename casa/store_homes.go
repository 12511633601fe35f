package casa

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/answer"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/rows"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// RenameHome tells the store that the home which was called from is now called to, for all the account's keys. It
// changes nothing in Casa, so rename the home in the app first. The keys themselves keep their names. A from of ""
// stands for the writes that named no home. After an error, call it again.
//
// It is [ErrInvalid] if no key has either home, or if the two names belong to different homes. To find that out, it
// may read a few of Casa's lists.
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
	}
	if err := c.checkOneHome(ctx, from, to, writes); err != nil {
		return err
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

// checkOneHome fails if there is evidence that the two names belong to different homes. One home can have keys under
// both names, if a sync ran before RenameHome did, or if RenameHome failed halfway.
func (c *Client) checkOneHome(ctx context.Context, from, to string, writes []ledger.Write) error {
	oldHome, newHome := keysInHome(writes, from), keysInHome(writes, to)
	if len(oldHome) == 0 {
		return nil
	}
	if oldID, newID := homeID(oldHome), homeID(newHome); oldID != "" && newID != "" {
		if oldID != newID {
			return mergeError(to, newHome)
		}
		return nil
	}
	if from == "" {
		return nil // a write that names no home goes to the account's only one
	}

	// This comes first, because Casa may accept several spellings of one home's name.
	isOneHome, err := c.listsAnyRecord(ctx, to, oldHome)
	if err != nil || isOneHome {
		return err
	}
	source := listSource{kind: "task", home: from}
	if kinds := listedKinds(oldHome); len(kinds) > 0 {
		source.kind = kinds[0]
	}
	underOldName, err := c.readList(ctx, source, "", &readFailures{})
	switch {
	case err != nil:
		return err
	case underOldName.list != nil && !strings.EqualFold(from, to):
		return transport.Invalid("Casa still has a home called %q, so it has not been renamed to %q: "+
			"rename it in the app first, or use a new key for each record that belongs in the other home", from, to)
	case hasKeysOfItsOwn(newHome, oldHome):
		return mergeError(to, newHome)
	}
	return nil
}

func mergeError(to string, newHome []ledger.Write) error {
	return transport.Invalid("%q is another home with keys of its own, such as %q, and the two would merge: "+
		"if it is the same home after all, Adopt each record again with the new name in Home", to, newHome[0].Name)
}

// listsAnyRecord reports whether Casa lists, in that home, a record that one of the writes made.
func (c *Client) listsAnyRecord(ctx context.Context, home string, writes []ledger.Write) (bool, error) {
	owners := ownersOf(writes)
	for _, kind := range listedKinds(writes) {
		read, err := c.readList(ctx, listSource{kind: kind, home: home}, "", &readFailures{})
		if err != nil || read.failed {
			return false, err
		}
		if read.list == nil {
			continue
		}
		listed, _ := read.list.Rows() // lines that cannot be parsed are ignored
		if slices.ContainsFunc(listed, func(row rows.Row) bool { return owners.has(row.ID) }) {
			return true, nil
		}
	}
	return false, nil
}

// listedKinds returns the kinds of record that the writes made, and that Casa has a list of.
func listedKinds(writes []ledger.Write) []string {
	var kinds []string
	for _, write := range writes {
		tool := spec.Lookup(write.FirstWrite().Tool)
		if tool == nil || !tool.Creates() || slices.Contains(kinds, tool.Record) {
			continue
		}
		if lister, _ := spec.ListerOf(tool.Record); lister != nil {
			kinds = append(kinds, tool.Record)
		}
	}
	return kinds
}

// hasKeysOfItsOwn reports whether any key under the new name was not renamed from the old name, or from one of that
// home's earlier names.
func hasKeysOfItsOwn(newHome, oldHome []ledger.Write) bool {
	oldNames := map[string]bool{oldHome[0].Contents.Home: true}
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

// reuseHomeCheckFor is how long a result of mayBeOneHome is cached.
const reuseHomeCheckFor = time.Minute

// homeChecks caches the results of mayBeOneHome, by the two names. The zero value is ready to use.
type homeChecks struct {
	contextLock

	results map[[2]string]homeCheck
}

type homeCheck struct {
	mayBeOne  bool
	checkedAt time.Time
}

// mayBeOneHome reports whether RenameHome would accept those names. It only decides the advice in an error of Ensure.
// After a home has been renamed in the app, a job gets that error for each of its keys, so the result is cached.
func (c *Client) mayBeOneHome(ctx context.Context, from, to string) bool {
	cache, names := c.homeChecks, [2]string{from, to}
	if !cache.lock(ctx) {
		return false
	}
	defer cache.unlock()
	if last := cache.results[names]; time.Since(last.checkedAt) < reuseHomeCheckFor {
		return last.mayBeOne
	}
	writes, err := c.userWrites(ctx, "")
	if err != nil {
		return false
	}
	err = c.checkOneHome(ctx, from, to, writes)
	if err != nil && !errors.Is(err, ErrInvalid) {
		return true // nothing speaks against it, and RenameHome checks again
	}
	if cache.results == nil {
		cache.results = map[[2]string]homeCheck{}
	}
	cache.results[names] = homeCheck{mayBeOne: err == nil, checkedAt: time.Now()}
	return err == nil
}

package casa

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/rows"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// ExistsError means that [Ensure] did not create a record, because Casa lists one with the same
// name that belongs to no key. If that is the record you mean, [Adopt] it and call Ensure again.
// If it is not, use [WithDuplicateAllowed]. Reach it with [errors.As]. It also matches [ErrInvalid].
type ExistsError struct {
	Key string // as given to Ensure
	// Rows are the listed records that have the name and belong to no key.
	Rows []Row
	// Similar are the rows that may be such a record, but whose wording leaves that open, as
	// "Water (hot)" does for "Water". Have a person look at these before adopting one.
	Similar []Row
}

// Error returns the records' ids and what to do.
func (e *ExistsError) Error() string {
	const maxIDs = 5
	var ids []string
	for _, row := range slices.Concat(e.Rows, e.Similar) {
		ids = append(ids, row.ID)
	}
	if len(ids) > maxIDs {
		ids = append(ids[:maxIDs], fmt.Sprintf("and %d more", len(ids)-maxIDs))
	}
	has := "has"
	if len(e.Rows) == 0 {
		has = "seems to have"
	}
	return fmt.Sprintf("nothing was created for the key %q, because Casa already %s a record with that name (id %s): "+
		"Adopt it if it is the same one, or else use WithDuplicateAllowed", e.Key, has, strings.Join(ids, ", "))
}

// Is matches [ErrInvalid].
func (e *ExistsError) Is(target error) bool { return target == ErrInvalid }

// listedName returns the name under which a list would show the record, or "" if it cannot be looked up.
func (r *wantedRecord) listedName() string {
	if r.want.Values["parent_id"] != nil {
		return "" // a list shows a nested folder by its full path, which is not known here
	}
	name, _ := r.want.Values[spec.NameField(r.create)].(string)
	return strings.TrimSpace(name)
}

// checkNotListed returns an [*ExistsError] if creating the record would duplicate one that belongs to no key. If Casa
// refuses or fails to return the list, there is no evidence of a duplicate, so the check passes.
func (r *wantedRecord) checkNotListed(ctx context.Context) error {
	name := r.listedName()
	if r.duplicateAllowed || name == "" {
		return nil
	}
	source := listSource{kind: r.create.Record, home: r.want.Home, lowPriority: r.lowPriority}
	cached := r.client.lists.get(source)
	needsSearch, err := r.checkCachedList(ctx, cached, source)
	if err != nil || !needsSearch {
		return err
	}
	found, err := r.client.readList(ctx, source, name, &cached.failures)
	if err != nil {
		return err
	}
	return r.checkList(ctx, found.list)
}

// checkCachedList looks for the record's name in the client's cached list, and reads that list first if necessary. It
// also reports whether the caller must search Casa for the name, in case the list was truncated.
func (r *wantedRecord) checkCachedList(
	ctx context.Context, cached *cachedList, source listSource,
) (needsSearch bool, _ error) {
	if !cached.lock(ctx) {
		return false, transport.ContextError(ctx)
	}
	defer cached.unlock()

	// An earlier read can show a record that has been deleted since, so such a match needs a new read.
	mustRead := cached.hasExpired() || cached.isStale.Load()
	if !mustRead && !cached.canTrustMatch(r.key.Name) {
		err := r.checkReads(ctx, cached.reads)
		if !isExistsError(err) {
			cached.markUsed()
			return cached.needsSearch, err
		}
		mustRead = true
	}
	if mustRead {
		if err := cached.refresh(ctx, r.client, source); err != nil {
			return false, err
		}
	}
	cached.markUsed()
	err := r.checkReads(ctx, cached.reads)
	if isExistsError(err) {
		cached.recordConflict(r.key.Name)
	}
	return cached.needsSearch, err
}

// checkReads returns the first error of checkList, starting from the latest read.
func (r *wantedRecord) checkReads(ctx context.Context, reads []*rows.List) error {
	for _, list := range slices.Backward(reads) {
		if err := r.checkList(ctx, list); err != nil {
			return err
		}
	}
	return nil
}

func isExistsError(err error) bool {
	_, is := errors.AsType[*ExistsError](err)
	return is
}

// match returns the records of the wanted kind that the list shows with its name, or nil if there are none.
func (r *wantedRecord) match(list *rows.List) *ExistsError {
	matches, _ := list.Match(r.listedName()) // the lines that could be read count, even if others could not
	found := &ExistsError{Key: r.key.Name}
	for i, row := range slices.Concat(matches.Certain, matches.Possible) {
		kind := r.create.Record
		if kind == "floor" || kind == "room" {
			kind = list.FloorOrRoom(row.ID)
		}
		switch isCertain := i < len(matches.Certain); {
		case kind == r.create.Record && isCertain:
			found.Rows = append(found.Rows, Row(row))
		case kind == r.create.Record || kind == "":
			found.Similar = append(found.Similar, Row(row))
		}
	}
	if len(found.Rows)+len(found.Similar) == 0 {
		return nil
	}
	return found
}

// checkList returns an [*ExistsError] if the list, which may be nil, shows the name on a record that no key made.
func (r *wantedRecord) checkList(ctx context.Context, list *rows.List) error {
	if list == nil {
		return nil
	}
	found := r.match(list)
	if found == nil {
		return nil
	}
	// The keys are read after the list, so each listed record that a key has made is among them.
	writes, err := r.client.userWrites(ctx, "")
	if err != nil {
		return err
	}
	possibleOwners := 0
	for _, write := range writes {
		if write.ID == r.key.ID {
			return ledger.ErrChanged // another replica has got to this key in the meantime
		}
		if r.mayOwnSameNamedRecord(write) {
			possibleOwners++
		}
	}
	owners := ownersOf(writes)
	isOwned := func(row Row) bool { return owners.has(row.ID) }
	found.Rows = slices.DeleteFunc(found.Rows, isOwned)
	found.Similar = slices.DeleteFunc(found.Similar, isOwned)
	if len(found.Rows)+len(found.Similar) <= possibleOwners {
		return nil
	}
	return found
}

// mayOwnSameNamedRecord reports whether another key may have made a record with the same name and home
// without learning its id, as when its create is in flight or in doubt. Such a key accounts for one listed row.
func (r *wantedRecord) mayOwnSameNamedRecord(other ledger.Write) bool {
	first := other.FirstWrite()
	mayHaveCreated := first.Tool == r.create.Name && first.State != ledger.Waiting
	held := other.Contents
	mayShareHome := held.Home == "" || !r.want.InOtherHome(held.Home)
	if !mayHaveCreated || !mayShareHome {
		return false
	}
	field := spec.NameField(r.create)
	hashes := r.want.FieldHashes(cmp.Or(held.FormerKey, other.Name), held.Fields)
	return hashes[field] == held.Fields[field] && createdID(first) == ""
}

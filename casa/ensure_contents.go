package casa

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/casa-sdk/casa-go/casa/internal/ledger"
)

// knownContents returns what the record of a key holds after its latest write, as far as that is known.
func knownContents(latest ledger.Write) ledger.Contents {
	held := latest.Contents
	switch {
	case latest.State == ledger.NotSent:
		return latest.Before
	case latest.State == ledger.InDoubt:
		held.Unsure = slices.Concat(latest.Before.Unsure, differingFields(latest.Before.Fields, held.Fields))
		slices.Sort(held.Unsure)
		held.Unsure = slices.Compact(held.Unsure)
		held.LateUntil = latest.ChangedAt.Add(ledger.LandsWithin)
	case held.Fields == nil:
		held.Partial = true // every create has a required field, so this write was remembered without its arguments
	}
	return held
}

func differingFields(before, after map[string]string) []string {
	var names []string
	for _, hashes := range []map[string]string{before, after} {
		for name := range hashes {
			if before[name] != after[name] {
				names = append(names, name)
			}
		}
	}
	return names
}

// withAssumptions fills in what is unknown about an adopted or remembered record and cannot be sent.
//
// An unknown field needs nothing here if an update can send it, because it differs from any value that
// the caller sets. No tool can change the home or fields such as item_id, so the caller's values are taken as true.
func (r *wantedRecord) withAssumptions(held ledger.Contents) ledger.Contents {
	if !held.Partial {
		return held
	}
	held.Home = cmp.Or(held.Home, r.want.Home)
	hashes := r.wantedHashes(held)
	maps.DeleteFunc(hashes, func(name, _ string) bool { return r.update.Param(name) != nil })
	maps.Copy(hashes, held.Fields)
	held.Fields = hashes
	if r.keepUnset {
		return held // the caller has not described the whole record yet
	}
	held.Partial = false
	if r.canPause() {
		held.Unsure = append(slices.Clip(held.Unsure), activeField)
	}
	return held
}

// storeAssumptions is for a call that has nothing to send. A write would have stored its
// assumptions, and without them a later change of such a field would go unnoticed.
func (r *wantedRecord) storeAssumptions(ctx context.Context, stored ledger.Write) error {
	held := knownContents(stored)
	if !held.Partial || r.keepUnset || stored.State != ledger.Done {
		return nil
	}
	next := stored
	next.Contents = r.withAssumptions(held)
	_, err := r.client.ledger.Apply(ctx, stored, ledger.Replace{Write: next, Seen: stored})
	return err
}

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
		// A real create always has a hash, since every create tool has a required field. So this write came from
		// [Client.RememberWrite], and the record's values are unknown.
		held.Partial = true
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

// withAssumptions completes the contents of a record from [Adopt] or [Client.RememberWrite], some of whose values are
// unknown.
//
// No tool can change the home or a field such as item_id, so the record is assumed to have the caller's values for
// those. Any other unknown field is left without a hash. It then counts as changed if the caller sets it, and the
// next update sends it.
func (r *wantedRecord) withAssumptions(held ledger.Contents) ledger.Contents {
	if !held.Partial {
		return held
	}
	held.Home = cmp.Or(held.Home, r.statedHome())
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

// storeAssumptions stores the result of withAssumptions when Ensure has nothing to send. Normally the next write
// stores it. If it were not stored, Ensure would not notice when the caller later changes one of the assumed values.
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

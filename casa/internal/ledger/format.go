package ledger

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/casa-sdk/casa-go/casa/casastore"
)

// formatVersion is the version of a stored [Write]. Every later release must be able to read it.
const formatVersion = 2

// unfinishedGroup is the store's group for the writes that are under way or in doubt.
// They have a group of their own so that they can be listed without reading all the others.
const unfinishedGroup = "unfinished"

// needsEntry reports whether there is anything to store. A write that was not sent has an entry in only two cases.
// Either it is a change by Ensure, and the key must still remember its record. Or a person has settled it as not
// done, and its sender may yet report that it was done.
func (w Write) needsEntry() bool { return w.State != NotSent || w.First != nil || w.ByPerson }

// encode returns the entry that stores write.
func encode(write Write) (casastore.Entry, error) {
	entry := casastore.Entry{Key: write.ID, Version: write.version, Group: write.Group}
	keep := write.Keep
	if write.Unfinished() {
		entry.Group = unfinishedGroup
		keep = write.KeepInDoubt
	}
	if keep > 0 {
		entry.Expires = write.ChangedAt.Add(keep)
	}
	var err error
	entry.Value, err = json.Marshal(write)
	return entry, err
}

// decode returns the write in an entry. For an entry without a value, that write is NotSent.
func decode(entry casastore.Entry) (Write, error) {
	write := Write{Key: Key{ID: entry.Key}, version: entry.Version}
	if entry.Value == nil {
		return write, nil
	}
	err := json.Unmarshal(entry.Value, &write)
	if write.Version > formatVersion {
		return Write{}, fmt.Errorf("%w: its entry %q has version %d, and this release reads up to version %d",
			ErrStore, entry.Key, write.Version, formatVersion)
	}
	valid := err == nil && write.Version >= 1 && slices.Contains(allStates, write.State) && write.needsEntry()
	if !valid {
		return Write{}, fmt.Errorf("%w: its entry %q is damaged", ErrStore, entry.Key)
	}
	return write, nil
}

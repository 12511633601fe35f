package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/casa-sdk/casa-go/casa"
)

// knownKeys returns the import's writes by their keys, without the prefix.
func knownKeys(ctx context.Context, client *casa.Client) (map[string]casa.KeyedWrite, error) {
	writes, err := client.KeyedWrites(ctx, keyPrefix)
	known := map[string]casa.KeyedWrite{}
	for _, w := range writes {
		known[strings.TrimPrefix(w.Key, keyPrefix)] = w
	}
	return known, err
}

// isKey reports whether the text that a person typed means key.
func isKey(typed, key string) bool {
	typed = strings.TrimPrefix(strings.TrimSpace(typed), keyPrefix)
	return strings.EqualFold(norm.NFC.String(typed), key)
}

// namedAfter returns the known keys that are made from an entry's name: those of its children, and then its own.
func namedAfter(key string, known map[string]casa.KeyedWrite) (keys []string) {
	kind, name, _ := strings.Cut(key, "/")
	for _, other := range slices.Sorted(maps.Keys(known)) {
		isItsRoom := kind == "floor" && strings.HasPrefix(other, "room/"+name+"/")
		isItsPaperwork := kind == "appliance" && (other == "warranty/"+name || other == "receipt/"+name)
		if isItsRoom || isItsPaperwork {
			keys = append(keys, other)
		}
	}
	if _, has := known[key]; has {
		keys = append(keys, key)
	}
	return keys
}

// followNames moves the keys of each entry that has a former_name. Ensure then sends the new name.
func (m *mover) followNames(ctx context.Context) error {
	for _, s := range m.steps {
		if s.formerKey == "" {
			continue
		}
		_, oldName, _ := strings.Cut(s.formerKey, "/")
		_, newName, _ := strings.Cut(s.key, "/")
		for _, from := range namedAfter(s.formerKey, m.known) {
			to := strings.Replace(from, "/"+oldName, "/"+newName, 1)
			if err := m.client.RenameKey(ctx, keyPrefix+from, keyPrefix+to); err != nil {
				return fmt.Errorf("following the name of %s: %w", s.key, err)
			}
			fmt.Fprintf(m.out, "renamed: %s to %s\n", from, to)
			m.known[to] = m.known[from]
			delete(m.known, from)
		}
	}
	return nil
}

// forget drops the keys of records that were deleted in the app. A warranty or
// a room may outlive its parent there, so its key stays until it is named too.
func forget(ctx context.Context, client *casa.Client, typedKeys []string, out io.Writer) error {
	if len(typedKeys) == 0 {
		return nil
	}
	known, err := knownKeys(ctx, client)
	if err != nil {
		return err
	}
	all := slices.Sorted(maps.Keys(known))
	for _, typed := range typedKeys {
		i := slices.IndexFunc(all, func(key string) bool { return isKey(typed, key) })
		if i < 0 {
			return fmt.Errorf("-forget: the store has no key %q; "+
				"a key looks like appliance/fridge or room/ground/kitchen", typed)
		}
		for _, key := range namedAfter(all[i], known) {
			named := slices.ContainsFunc(typedKeys, func(typed string) bool { return isKey(typed, key) })
			if !named && !strings.HasPrefix(key, "receipt/") { // the new record needs its receipt in any case
				fmt.Fprintf(out, "kept: %s, so forget that too if it is gone from Casa\n", key)
				continue
			}
			if err := client.Forget(ctx, keyPrefix+key); err != nil {
				return err
			}
			fmt.Fprintln(out, "forgotten:", key)
			delete(known, key)
		}
	}
	fmt.Fprintln(out, "The next run without -forget makes anew those that are still in house.json.")
	return nil
}

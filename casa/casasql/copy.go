package casasql

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/casa-sdk/casa-go/casa/casastore"
)

var (
	// ErrNoAccount means that [Store.CopyAccount] found no entries for the account, as when its name is misspelt.
	ErrNoAccount = errors.New("the store has no such account")

	// ErrCopyConflict means that the target of [Store.CopyAccount] has an entry that may be newer than the source's.
	ErrCopyConflict = errors.New("the target has its own version of the account")
)

const (
	// maxCopyRounds limits how often a copy goes back for entries that changed while it ran.
	maxCopyRounds = 20

	// copiedVersion starts the version of each entry that a copy has written. A client that changes the entry
	// gives it a version without this prefix.
	copiedVersion = "copy:"

	// addressKey is the entry in which clients keep the base URL to which the account's writes were sent. If it
	// differs from a client's own base URL, that client refuses to make writes with an idempotency key, and quotes
	// the entry's value in its error.
	addressKey = "address"
	// unfinishedAddress is the address of an account that is only partly copied.
	unfinishedAddress = "(unknown, because CopyAccount has not finished: run it again before you use this store)"
)

// keyGroups are the groups in which clients keep the entries of idempotency keys.
var keyGroups = []string{"key/", "unfinished"}

// CopyAccount copies every entry of the account to target, for a backup or for a move to another database. It changes
// nothing in s. When it returns nil, target holds every entry of the account that s held at one moment near the end
// of the call.
//
// Clients may keep using s during a backup. For a move, stop them first, and start them on target only after
// CopyAccount has returned nil, because target would send again any write that is made on s after the copy.
//
// It is safe to call again, after an error or to bring a backup up to date. While target holds only part of the
// account's first copy, clients refuse to make keyed writes on it.
//
// It replaces only those entries of target that an earlier copy from s wrote. If target has any other entry that
// differs, as when clients have used it since, the error is [ErrCopyConflict]. It also removes the idempotency keys
// that an earlier copy wrote and that s has since renamed or forgotten. But if s has lost the account and started it
// again, the keys from before that stay in target. If s has no entries for the account, the error is [ErrNoAccount].
func (s *Store) CopyAccount(ctx context.Context, account string, target casastore.Store) error {
	if target == nil {
		return errors.New("casasql: the target of CopyAccount is nil")
	}
	job := accountCopy{source: s, target: target, account: account, seen: map[string]string{}}
	if err := job.run(ctx); err != nil {
		return fmt.Errorf("casasql: copying the account %q: %w", account, err)
	}
	return nil
}

// accountCopy is one call of [Store.CopyAccount].
type accountCopy struct {
	source  *Store
	target  casastore.Store
	account string

	// versionPrefix starts the version of each entry that is copied from this source.
	versionPrefix string
	// generationPrefix is versionPrefix and then a hash of the version of the source's address entry. Clients write
	// that entry when they start the account, so the hash changes if the source loses the account and starts it again.
	// It is "" if the account has no address.
	generationPrefix string
	// seen holds, by key, the version in the source that has been compared with the target.
	seen map[string]string
}

// keyVersion is an entry's key and its version in one of the two stores. The version is "" if it is absent there.
type keyVersion struct{ key, version string }

func (c *accountCopy) run(ctx context.Context) error {
	var location string
	if err := c.source.engine.read(ctx, queryValue(&location, c.source.engine.locationQuery())); err != nil {
		return err
	}
	c.versionPrefix = copiedVersion + versionPart(location)

	for range maxCopyRounds {
		versions, err := c.sourceVersions(ctx)
		if err != nil {
			return err
		}
		c.generationPrefix = ""
		if addressVersion := versions[addressKey]; addressVersion != "" {
			c.generationPrefix = c.versionPrefix + versionPart(addressVersion)
		}
		changed := c.changedKeys(versions)
		if len(changed) == 0 {
			// This comes after the writes, so that the target never lacks both names of a renamed key.
			if err := c.removeKeysNotIn(ctx, versions); err != nil {
				return err
			}
			return c.finish(ctx)
		}
		// Every entry is compared before any is written, so that a conflict leaves the target as it was.
		outdated, err := c.compare(ctx, changed)
		if err != nil {
			return err
		}
		if err := c.write(ctx, outdated); err != nil {
			return err
		}
	}
	return errors.New("it changes faster than it can be copied: stop its clients and copy it again")
}

func versionPart(text string) string {
	digest := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x:", digest[:8])
}

// sourceVersions returns the version of each of the source's entries, by key. It lists them in one
// statement, which reads a consistent snapshot. With several statements, a concurrent rename of a key could make it
// miss both the old name and the new one.
func (c *accountCopy) sourceVersions(ctx context.Context) (map[string]string, error) {
	scan := func(rows *sql.Rows) (row keyVersion, err error) {
		err = rows.Scan(&row.key, &row.version)
		return row, err
	}
	const query = `SELECT entry_key, version FROM casa_entries WHERE account = $1`
	rows, err := queryRows(ctx, c.source, scan, query, c.account)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, ErrNoAccount
	}
	versions := make(map[string]string, len(rows))
	for _, row := range rows {
		versions[row.key] = row.version
	}
	return versions, nil
}

// changedKeys returns, in order, the keys whose present version in the source has not been seen yet.
func (c *accountCopy) changedKeys(versions map[string]string) []string {
	var changed []string
	for key, version := range versions {
		if c.seen[key] != version {
			changed = append(changed, key)
		}
	}
	slices.Sort(changed)
	return changed
}

// removeKeysNotIn deletes the target's idempotency keys that the source has removed since they were copied.
// Otherwise a record whose key was renamed would have two keys after a restore.
func (c *accountCopy) removeKeysNotIn(ctx context.Context, versions map[string]string) error {
	if c.generationPrefix == "" {
		return nil
	}
	for _, group := range keyGroups {
		entries, err := c.target.List(ctx, c.account, group)
		if err != nil {
			return fmt.Errorf("reading the target: %w", err)
		}
		for _, entry := range entries {
			wasRemoved := versions[entry.Key] == "" && strings.HasPrefix(entry.Version, c.generationPrefix)
			if !wasRemoved {
				continue
			}
			if _, err := c.target.Delete(ctx, c.account, entry.Key, entry.Version); err != nil {
				return fmt.Errorf("writing to the target: %w", err)
			}
		}
	}
	return nil
}

// compare returns those of the keys that the target lacks or has an older copy of, with their versions there.
func (c *accountCopy) compare(ctx context.Context, keys []string) ([]keyVersion, error) {
	var outdated []keyVersion
	for _, key := range keys {
		ours, theirs, err := c.getBoth(ctx, key)
		if err != nil {
			return nil, err
		}
		c.seen[key] = ours.Version
		switch {
		case isUnfinished(ours):
			return nil, errors.New("this store holds only an unfinished copy of it")
		case ours.Version == "" || sameContent(ours, theirs):
			continue
		case !c.mayReplace(ours, theirs):
			return nil, conflict(key)
		}
		outdated = append(outdated, keyVersion{key, theirs.Version})
	}
	return outdated, nil
}

// mayReplace reports whether the target's entry is certain to be no newer than the source's.
func (c *accountCopy) mayReplace(ours, theirs casastore.Entry) bool {
	if theirs.Version == "" || isUnfinished(theirs) {
		return true
	}
	// If the source got its entry from a copy and not from a client, the entry may have been restored from an old
	// backup. It could then be older than the target's.
	writtenInSource := !strings.HasPrefix(ours.Version, copiedVersion)
	return writtenInSource && strings.HasPrefix(theirs.Version, c.versionPrefix)
}

// write copies the outdated entries, apart from the address, which [accountCopy.finish] copies last.
func (c *accountCopy) write(ctx context.Context, outdated []keyVersion) error {
	outdated = slices.DeleteFunc(outdated, func(old keyVersion) bool { return old.key == addressKey })
	if len(outdated) == 0 {
		return nil
	}
	// This locks clients out of a new account. It does nothing to an account that already has an address.
	marker := casastore.Entry{Key: addressKey, Version: c.versionPrefix + rand.Text(), Value: []byte(unfinishedAddress)}
	if _, err := c.target.Put(ctx, c.account, marker, ""); err != nil {
		return fmt.Errorf("writing to the target: %w", err)
	}
	for _, old := range outdated {
		// Values can be large, so each is read again here and none is kept.
		entry, err := c.source.Get(ctx, c.account, old.key)
		if err != nil {
			return err
		}
		c.seen[old.key] = entry.Version
		if entry.Version == "" {
			continue
		}
		if err := c.put(ctx, entry, old.version); err != nil {
			return err
		}
	}
	return nil
}

// finish gives the account its real address in the target, which lets clients use it.
func (c *accountCopy) finish(ctx context.Context) error {
	ours, theirs, err := c.getBoth(ctx, addressKey)
	switch {
	case err != nil:
		return err
	case ours.Version == "" && isUnfinished(theirs):
		// An account that v0.2.0 or earlier wrote has no address.
		_, err := c.target.Delete(ctx, c.account, addressKey, theirs.Version)
		return err
	case ours.Version == "" || sameContent(ours, theirs):
		return nil
	case !c.mayReplace(ours, theirs):
		return conflict(addressKey)
	}
	return c.put(ctx, ours, theirs.Version)
}

func (c *accountCopy) getBoth(ctx context.Context, key string) (ours, theirs casastore.Entry, err error) {
	ours, err = c.source.Get(ctx, c.account, key)
	if err != nil {
		return ours, theirs, err
	}
	theirs, err = c.target.Get(ctx, c.account, key)
	if err != nil {
		return ours, theirs, fmt.Errorf("reading the target: %w", err)
	}
	return ours, theirs, nil
}

func (c *accountCopy) put(ctx context.Context, entry casastore.Entry, ifVersion string) error {
	entry.Version = cmp.Or(c.generationPrefix, c.versionPrefix) + rand.Text()
	stored, err := c.target.Put(ctx, c.account, entry, ifVersion)
	if err != nil {
		return fmt.Errorf("writing to the target: %w", err)
	}
	if !stored {
		return conflict(entry.Key)
	}
	return nil
}

func isUnfinished(entry casastore.Entry) bool {
	return entry.Key == addressKey && string(entry.Value) == unfinishedAddress
}

func sameContent(a, b casastore.Entry) bool {
	return a.Key == b.Key && a.Group == b.Group && a.Expires.Equal(b.Expires) && bytes.Equal(a.Value, b.Value)
}

func conflict(key string) error {
	return fmt.Errorf("%w: its entry %q may be newer than this store's, and replacing it could repeat a write: "+
		"copy to a store that does not hold the account", ErrCopyConflict, key)
}

package casa

import (
	"context"
	"strings"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/answer"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// A record's owner is the key whose first write has the record's id. Two keys with one record would overwrite each
// other's fields. The store has no index of the owners, because each keyed write would then need a third database
// commit, besides those for its claim and its outcome.

// hasWrite reports whether the key has made its first write, or may have.
func hasWrite(latest ledger.Write) bool { return latest.FirstWrite().State != ledger.NotSent }

// createdID returns the id of the record that the write made, or "".
func createdID(write ledger.Write) string {
	created := answer.Decode(write.Answer).Created
	if created == nil || !isKindOf(write.Tool, created.EntityType) {
		return ""
	}
	return created.ID
}

// recordOwners holds the name of each record's key, by the record's id in lower case.
// A UUID is the same id in either case.
type recordOwners map[string]string

func ownersOf(writes []ledger.Write) recordOwners {
	owners := recordOwners{}
	for _, write := range writes {
		if id := createdID(write.FirstWrite()); id != "" {
			owners.add(id, write.Name)
		}
	}
	return owners
}

func (o recordOwners) add(id, key string) { o[strings.ToLower(id)] = key }

func (o recordOwners) keyOf(id string) string { return o[strings.ToLower(id)] }

func (o recordOwners) has(id string) bool { return o.keyOf(id) != "" }

// checkRecordID checks an id that a person gave. It may be "".
func (c *Client) checkRecordID(id string) error {
	if id == "" {
		return nil
	}
	if err := checkStoredName(id, c.transport.Key); err != nil {
		return transport.Invalid("the record's id %w", err)
	}
	return c.refusePlaceholders([]byte(id))
}

// A loop that adopts many records would take quadratic time if each call read all the keys. So for a large account,
// the map of owners is cached for a few seconds, unless another client has assigned a record to a key since. The
// cache can then lack only the records that were created in those seconds.
const (
	reuseOwnersFrom = 200 // keys
	reuseOwnersFor  = 5 * time.Second
)

// ownersLock is the store's entry that lets one client at a time assign a record to a key.
const ownersLock = "lock/owners"

// ownerCache is the owners as this client last knew them. The zero value is ready to use.
type ownerCache struct {
	contextLock

	owners      recordOwners
	keyCount    int // how many keys were read
	readAt      time.Time
	lockVersion string // of ownersLock, when this client last released it
}

// assignRecord makes the key of stored the owner of the record with that id, by applying event. It fails if another
// key owns that record. The id may be "". It fails with [ledger.ErrChanged] if the event no longer applies.
func (c *Client) assignRecord(ctx context.Context, stored ledger.Write, id string, event ledger.Event) error {
	if id == "" || id == createdID(stored.FirstWrite()) {
		_, err := c.ledger.Apply(ctx, stored, event)
		return err
	}

	cache := c.owners
	if !cache.lock(ctx) {
		return transport.ContextError(ctx)
	}
	defer cache.unlock()
	var err error
	cache.lockVersion, err = c.ledger.WithLock(ctx, ownersLock, func(ctx context.Context, lockVersion string) error {
		if !cache.showsUnowned(id, lockVersion) {
			writes, err := c.ledger.Writes(ctx, ledger.UserKeys, ledger.UserKeys)
			if err != nil {
				return err
			}
			cache.owners, cache.keyCount, cache.readAt = ownersOf(writes), len(writes), time.Now()
		}
		if owner := cache.owners.keyOf(id); owner != "" && ledger.UserKey(owner).ID != stored.ID {
			return transport.Invalid("the record %q belongs to the key %q: to change its key, use RenameKey", id, owner)
		}
		cache.owners.add(id, strings.TrimPrefix(stored.ID, ledger.UserKeys))
		_, err := c.ledger.Apply(ctx, stored, event)
		return err
	})
	if err != nil {
		cache.owners = nil
	}
	return err
}

// showsUnowned reports whether the cache is enough to tell that no key has the id. The cache is never trusted to show
// that a key does have the id, because that key may have been forgotten since.
func (c *ownerCache) showsUnowned(id, lockVersion string) bool {
	isCurrent := c.owners != nil && lockVersion == c.lockVersion && time.Since(c.readAt) < reuseOwnersFor
	return isCurrent && c.keyCount >= reuseOwnersFrom && !c.owners.has(id)
}

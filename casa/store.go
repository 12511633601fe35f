package casa

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// maxStoredName is the most bytes in an account's name or an idempotency key.
const maxStoredName = 900

// Store is where a client remembers its keyed writes, and an agent its
// approvals. [NewMemoryStore] and package casasql make one, and package
// [casastore] describes the methods for those who write their own.
type Store = casastore.Store

// ErrStore is a call that was not sent because the store failed. It wraps the store's own error.
var ErrStore = ledger.ErrStore

// WithStore has the client remember writes in store, which idempotency keys
// and [Ensure] need. The account is your own lasting name for the Casa account,
// such as a customer's id. Clients with the same store and account share what
// they remember, whatever their API keys. The API key is never stored.
//
// An account belongs to the base URL of its first stored write. With another
// base URL, a keyed write is [ErrInvalid] and [ErrStore]: see [Client.MoveAccount].
// Replicas need clocks that agree to within 5 seconds.
func WithStore(store Store, account string) Option {
	return func(c *config) { c.store = &storeConfig{store, account} }
}

type storeConfig struct {
	store   Store
	account string
}

// newLedger returns the ledger for a client. A client without a store gets one in memory.
func newLedger(cfg *storeConfig, key transport.Secret, base *url.URL) (*ledger.Ledger, error) {
	if cfg == nil {
		hashes := func(salt string) []string { return []string{key.Mark(salt)} }
		return &ledger.Ledger{
			Store: NewMemoryStore(), Account: "client", Address: address(base), AccountHashes: hashes,
		}, nil
	}
	if cfg.store == nil {
		return nil, errors.New("the store in WithStore is nil")
	}
	if err := checkStoredName(cfg.account, key); err != nil {
		return nil, fmt.Errorf("the account in WithStore %w", err)
	}
	hashes := func(salt string) []string {
		sum := sha256.Sum256([]byte(salt + "\x00" + cfg.account))
		return []string{hex.EncodeToString(sum[:]), key.Mark(salt)}
	}
	return &ledger.Ledger{Store: cfg.store, Account: cfg.account, Address: address(base), AccountHashes: hashes}, nil
}

// address spells a base URL in the one way that is stored.
func address(base *url.URL) string {
	return strings.TrimRight(base.Scheme+"://"+strings.TrimSuffix(base.Host, ":443")+base.Path, "/")
}

// MoveAccount tells the store that the Casa which was at the base URL from is
// now at this client's. Do not use it to go from a sandbox to the real Casa,
// where none of the account's writes has been made.
func (c *Client) MoveAccount(ctx context.Context, from string) error {
	base, err := parseBaseURL(from, c.transport.Key)
	if err != nil {
		return c.explain(transport.Invalid("the base URL %w", err), "moving the account")
	}
	return c.explain(c.ledger.Move(ctx, address(base)), "moving the account")
}

// explain says what the client was doing when err happened, and keeps the API key out of it.
func (c *Client) explain(err error, doing string) error {
	if err == nil {
		return nil
	}
	return c.transport.Key.Error(fmt.Errorf("casa: %s: %w", doing, err))
}

// storable reports whether a store accepts key. No entry has a key that it does not accept.
func storable(key string) bool {
	return len(key) <= 1024 && utf8.ValidString(key) && !strings.Contains(key, "\x00")
}

// checkStoredName checks a text that is stored as it is. Its error continues a sentence about that text.
func checkStoredName(name string, key transport.Secret) error {
	switch problem := spec.TextProblem(name, 0); {
	case problem != "":
		return errors.New(problem)
	case strings.TrimSpace(name) == "":
		return errors.New("is empty")
	case len(name) > maxStoredName:
		return fmt.Errorf("is longer than the limit of %d bytes", maxStoredName)
	case strings.Contains(name, "\x00"):
		return errors.New("has a NUL character in it")
	case key.Text(name) != name:
		return errors.New("contains the API key, which must not be stored")
	}
	return nil
}

package casa

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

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
func WithStore(store Store, account string) Option {
	return func(c *config) { c.store = &storeConfig{store, account} }
}

type storeConfig struct {
	store   Store
	account string
}

// newLedger uses memory that lives with the client if there is no store.
func newLedger(cfg *storeConfig, key transport.Secret) (*ledger.Ledger, error) {
	if cfg == nil {
		l := ledger.New(NewMemoryStore(), "client")
		l.Marks = func(salt string) []string { return []string{key.Mark(salt)} }
		return l, nil
	}
	if cfg.store == nil {
		return nil, errors.New("the store in WithStore is nil")
	}
	if err := checkStoredName(cfg.account, key); err != nil {
		return nil, fmt.Errorf("the account in WithStore %w", err)
	}
	l := ledger.New(cfg.store, cfg.account)
	l.Marks = func(salt string) []string {
		sum := sha256.Sum256([]byte(salt + "\x00" + cfg.account))
		return []string{hex.EncodeToString(sum[:]), key.Mark(salt)}
	}
	return l, nil
}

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

// Ledger is for this module's other packages, and may change in any release.
func (c *Client) Ledger() *ledger.Ledger { return c.ledger }

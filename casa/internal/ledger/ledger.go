package ledger

import (
	"sync/atomic"
	"time"

	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/casa/internal/background"
)

// Ledger is one account's part of a store.
type Ledger struct {
	Store   casastore.Store
	Account string
	Address string // the base URL of the Casa that the account's writes go to

	// AccountHashes returns salted hashes that identify the account, with the preferred one first. A hash reveals
	// neither the account's name nor its API key.
	AccountHashes func(salt string) []string
	// Tasks is the work that goes on after its caller has returned.
	Tasks background.Group

	// waitsForStore makes each operation wait until the store returns, even if the store ignores its context.
	waitsForStore bool

	addressIsStored atomic.Bool
	lastSweep       atomic.Pointer[time.Time]
}

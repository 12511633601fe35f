package ledger

import (
	"context"
	"fmt"

	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// addressEntry is the key of the entry that holds the base URL to which the account's writes went.
const addressEntry = "address"

// CheckAddress fails if the account's writes went to another Casa, such as a sandbox.
// Replaying their answers would report writes as done that this Casa has never seen.
func (l *Ledger) CheckAddress(ctx context.Context) error {
	if l.addressIsStored.Load() {
		return nil
	}
	entry, err := l.Get(ctx, addressEntry)
	if err != nil {
		return err
	}
	switch stored := string(entry.Value); stored {
	case "":
		return nil
	case l.Address:
		l.addressIsStored.Store(true)
		return nil
	default:
		return l.wrongAddressError(stored)
	}
}

// SetAddress is like [Ledger.CheckAddress], but also stores the ledger's address if the account has none yet.
func (l *Ledger) SetAddress(ctx context.Context) error {
	if l.addressIsStored.Load() {
		return nil
	}
	return l.Move(ctx, l.Address)
}

// Move gives the account the ledger's address. It fails if the account has an address other than from.
func (l *Ledger) Move(ctx context.Context, from string) error {
	err := l.Update(ctx, addressEntry, func(entry *casastore.Entry) (bool, error) {
		switch stored := string(entry.Value); stored {
		case l.Address:
			return false, nil
		case "", from:
			entry.Value = []byte(l.Address)
			return true, nil
		default:
			return false, l.wrongAddressError(stored)
		}
	})
	if err == nil {
		l.addressIsStored.Store(true)
	}
	return err
}

func (l *Ledger) wrongAddressError(stored string) error {
	invalid := transport.Invalid("its account %q belongs to the Casa at %s, and this client calls %s: "+
		"use another account name or store, or call Client.MoveAccount if the same Casa has a new address",
		l.Account, stored, l.Address)
	return fmt.Errorf("%w: %w", ErrStore, invalid)
}

package simulation

import (
	"context"
	"fmt"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

const (
	billKey  = "bill"
	billName = "Water softener"
)

// recordKind is a kind of record that Ensure keeps, with the names that Casa has for its tools and fields.
type recordKind struct {
	name                    string
	createTool, updateTool  string
	listTool                string
	amountField, payeeField string
}

var (
	// expenses have no name, so Ensure reads no list before it creates one.
	expenses = recordKind{"expense", "create_expense", updateTool, "", "amount", "payee"}
	services = recordKind{"service", "create_service", "update_service", "list_services", "cost", "provider_name"}
	// items have a list that Ensure may also search.
	items = recordKind{
		"item", "create_inventory_item", "update_inventory_item", "search_inventory", "purchase_price", "store",
	}
)

// fields are the values of the record that Ensure keeps. There are few, so that the same ones often recur.
type fields struct {
	amount float64
	payee  string
}

func (k recordKind) fieldsOf(record casatest.Record) (held fields) {
	held.amount, _ = record.Fields[k.amountField].(float64)
	held.payee, _ = record.Fields[k.payeeField].(string)
	return held
}

// bill is what one call of Ensure wants.
type bill struct {
	kind            recordKind
	key, name, home string
	fields
	files            int
	duplicateAllowed bool
}

// withNewValues returns a bill for the same record, with random fields and files.
func (b bill) withNewValues(rng random, withFiles bool) bill {
	b.fields = fields{float64(rng.between(1, 3)), pick(rng, "Ana", "Rui")}
	// Only expenses leave a field out. The other kinds get adopted, after which Ensure does not empty such a field.
	if b.kind == expenses && rng.percent(33) {
		b.payee = ""
	}
	b.files = 0
	if withFiles {
		b.files = pick(rng, 0, 1, 1, 2, 2, len(receipts))
	}
	return b
}

func (b bill) send(ctx context.Context, client *casa.Client) (*casa.Result, error) {
	opts := []casa.CallOption{casa.WithAttachments(receipts[:b.files]...)}
	if b.duplicateAllowed {
		opts = append(opts, casa.WithDuplicateAllowed())
	}
	switch b.kind {
	case services:
		args := casa.CreateServiceArgs{Home: b.home, Name: b.name, Cost: &b.amount, ProviderName: b.payee}
		return casa.Ensure(ctx, client, b.key, args, opts...)
	case items:
		args := casa.CreateInventoryItemArgs{Home: b.home, Name: b.name, PurchasePrice: &b.amount, Store: b.payee}
		return casa.Ensure(ctx, client, b.key, args, opts...)
	}
	args := casa.CreateExpenseArgs{Home: b.home, Amount: b.amount, Payee: b.payee, Category: casa.ExpenseCategoryRepairs}
	return casa.Ensure(ctx, client, b.key, args, opts...)
}

func (b bill) job() job {
	return job{
		name: fmt.Sprintf("Ensure the %s %q with the key %s: $%v to %q with %d files",
			b.kind.name, b.name, b.key, b.amount, b.payee, b.files),
		subject: b,
		run:     func(ctx context.Context, proc *process) report { return reportOfResult(b.send(ctx, proc.client)) },
	}
}

// adoption is the subject of a call that gives an existing record to a key.
type adoption struct{ key, recordID string }

// adoptJob gives the record to the bill's key, and says nothing of its values.
func (b bill) adoptJob(recordID string) job {
	return b.adoptionJob("Adopt", recordID, func(ctx context.Context, client *casa.Client) error {
		if b.kind == items {
			return casa.Adopt(ctx, client, b.key, recordID, casa.CreateInventoryItemArgs{})
		}
		return casa.Adopt(ctx, client, b.key, recordID, casa.CreateServiceArgs{})
	})
}

// rememberJob says that the bill's key made the record before there was a store.
func (b bill) rememberJob(recordID string) job {
	return b.adoptionJob("RememberWrite", recordID, func(ctx context.Context, client *casa.Client) error {
		return client.RememberWrite(ctx, casa.KeyedWrite{Key: b.key, Tool: b.kind.createTool, Done: true, RecordID: recordID})
	})
}

// supplyIDJob is like rememberJob, but supplies the record's id in a second step.
func (b bill) supplyIDJob(recordID string) job {
	return b.adoptionJob("SettleAsDone", recordID, func(ctx context.Context, client *casa.Client) error {
		if err := client.RememberWrite(ctx, casa.KeyedWrite{Key: b.key, Tool: b.kind.createTool, Done: true}); err != nil {
			return err
		}
		return client.SettleAsDone(ctx, casa.WriteInDoubt{Key: b.key}, recordID)
	})
}

func (b bill) adoptionJob(method, recordID string, adopt func(context.Context, *casa.Client) error) job {
	return job{
		name:         fmt.Sprintf("%s gives %s to the key %s", method, recordID, b.key),
		subject:      adoption{b.key, recordID},
		mayBeInvalid: true, // checkOwners judges whether another key had the record.
		run:          func(ctx context.Context, proc *process) report { return reportOfError(adopt(ctx, proc.client)) },
	}
}

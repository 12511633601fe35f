package casasql_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casasql"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

func ExampleNew() {
	ctx, srv := context.Background(), casatest.NewServer()
	defer srv.Close()
	dir, err := os.MkdirTemp("", "casa")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	key, baseURL, path := srv.Key, srv.URL, filepath.Join(dir, "casa.db")

	db, err := sql.Open("sqlite", path+"?_pragma=journal_mode(WAL)&_pragma=fullfsync(1)")
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	store, err := casasql.New(ctx, db)
	if err != nil {
		log.Fatal(err)
	}
	client, err := casa.NewClient(key, casa.WithBaseURL(baseURL), casa.WithStore(store, "family-17"))
	if err != nil {
		log.Fatal(err)
	}

	for range 2 {
		repair := casa.CreateExpenseArgs{Amount: 240, Category: casa.ExpenseCategoryRepairs}
		res, err := client.CreateExpense(ctx, repair, casa.WithIdempotencyKey("invoice-4471"))
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(res.OK, res.Replayed)
	}

	if err := store.DeleteAccount(ctx, "family-17"); err != nil {
		log.Fatal(err)
	}
	// Output:
	// true false
	// true true
}

func ExampleStore_CopyAccount() {
	ctx, srv := context.Background(), casatest.NewServer()
	defer srv.Close()
	dir, err := os.MkdirTemp("", "casa")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	store, closeStore := openSQLite(ctx, filepath.Join(dir, "casa.db"))
	defer closeStore()
	target, closeTarget := openSQLite(ctx, filepath.Join(dir, "backup.db"))
	defer closeTarget()

	recordRepair := func(store casa.Store) {
		client := srv.Client(casa.WithStore(store, "family-17"))
		repair := casa.CreateExpenseArgs{Amount: 240, Category: casa.ExpenseCategoryRepairs}
		res, err := client.CreateExpense(ctx, repair, casa.WithIdempotencyKey("invoice-4471"))
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println("replayed:", res.Replayed)
	}
	recordRepair(store)

	accounts, err := store.Accounts(ctx)
	if err != nil {
		log.Fatal(err)
	}
	for _, account := range accounts {
		if err := store.CopyAccount(ctx, account, target); err != nil {
			log.Fatal(err)
		}
	}

	recordRepair(target)
	// Output:
	// replayed: false
	// replayed: true
}

func openSQLite(ctx context.Context, path string) (_ *casasql.Store, closeStore func()) {
	db, err := sql.Open("sqlite", path+"?_pragma=journal_mode(WAL)&_pragma=fullfsync(1)")
	if err != nil {
		log.Fatal(err)
	}
	store, err := casasql.New(ctx, db)
	if err != nil {
		log.Fatal(err)
	}
	return store, func() { _ = db.Close() }
}

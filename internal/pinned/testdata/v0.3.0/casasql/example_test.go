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

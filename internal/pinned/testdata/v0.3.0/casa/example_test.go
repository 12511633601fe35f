package casa_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"os"
	"time"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

func ExampleNewClient() {
	client, err := casa.NewClient(os.Getenv("CASA_KEY"), casa.WithHome("Maple House"), casa.WithLogger(slog.Default()))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(client.Home())
}

// A write has four outcomes.
func Example() {
	srv := casatest.NewServer()
	defer srv.Close()
	srv.Inject(casatest.Fault{LoseReply: true})
	client, ctx := srv.Client(), context.Background()

	res, err := client.CreateTask(ctx, casa.CreateTaskArgs{Title: "Reseal the deck"})
	switch {
	case errors.Is(err, casa.ErrOutcomeUnknown):
		fmt.Println("it may have happened, so do not simply repeat it")
	case err != nil:
		fmt.Println("it did not happen:", err)
	case !res.OK:
		fmt.Println("Casa refused:", res.Text)
	default:
		fmt.Println(res.CreatedID())
	}
	// Output: it may have happened, so do not simply repeat it
}

func ExampleClient_UpdateExpense() {
	srv := casatest.NewServer()
	defer srv.Close()
	client, ctx := srv.Client(), context.Background()

	res, err := client.CreateExpense(ctx, casa.CreateExpenseArgs{
		Amount:   240.50,
		Category: casa.ExpenseCategoryRepairs,
		SpentAt:  casa.NewDate(2026, time.October, 1),
	})
	if err != nil {
		log.Fatal(err)
	}
	id, err := res.CreatedID() // a refusal is an error here
	if err != nil {
		log.Fatal(err)
	}
	res, err = client.UpdateExpense(ctx, casa.UpdateExpenseArgs{ExpenseID: id, Amount: new(204.50), IsInvestment: new(false)})
	fmt.Println(res.OK, err)
	// Output: true <nil>
}

func ExampleWithAttachments() {
	srv := casatest.NewServer()
	defer srv.Close()
	client, ctx := srv.Client(), context.Background()

	receipt, err := casa.FileAttachment("testdata/receipt.txt")
	if err != nil {
		log.Fatal(err)
	}
	res, err := client.CreateExpense(ctx, casa.CreateExpenseArgs{Amount: 240.50, Category: casa.ExpenseCategoryRepairs},
		casa.WithAttachments(receipt),
		casa.WithProgress(func(sent, total int64) { fmt.Printf("%d%%\n", 100*sent/total) }))
	fmt.Println(res.OK, err, srv.Files()[0].Name)
	// Output:
	// 100%
	// true <nil> receipt.txt
}

func ExampleClient_Call() {
	srv := casatest.NewServer()
	defer srv.Close()
	client, ctx := srv.Client(), context.Background()

	res, err := client.Call(ctx, "create_task", struct {
		casa.CreateTaskArgs
		Assignee string `json:"assignee"` // a field that is newer than the SDK
	}{casa.CreateTaskArgs{Title: "Reseal the deck"}, "me"})
	fmt.Println(res.OK, err, string(srv.Calls()[0].Args))
	// Output: true <nil> {"title":"Reseal the deck","assignee":"me"}
}

// traced stands for a tracing transport, such as otelhttp's.
func traced(next http.RoundTripper) http.RoundTripper { return next }

func ExampleWithTransportWrapper() {
	srv := casatest.NewServer()
	defer srv.Close()
	key, baseURL := srv.Key, srv.URL

	client, err := casa.NewClient(key, casa.WithBaseURL(baseURL), casa.WithTransportWrapper(traced))
	if err != nil {
		log.Fatal(err)
	}
	res, err := client.ListTasks(context.Background(), casa.ListTasksArgs{})
	fmt.Println(res.OK, err)
	// Output: true <nil>
}

func ExampleWithObserver() {
	srv := casatest.NewServer()
	defer srv.Close()

	audit := casa.WithObserver(casa.Observer{
		End: func(_ context.Context, call casa.CallEvent) {
			fmt.Println(call.Tool, call.Outcome, call.StatusCode, call.Attempts)
		},
	})
	client := srv.Client(audit)
	_, _ = client.CreateTask(context.Background(), casa.CreateTaskArgs{Title: "Reseal the deck"})
	_, _ = client.CreateTask(context.Background(), casa.CreateTaskArgs{})
	// Output:
	// create_task ok 200 1
	// create_task failed 0 0
}

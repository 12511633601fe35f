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

// A write has four possible outcomes: unknown, failed, refused and done.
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

func ExampleClient_CreateTask() {
	srv := casatest.NewServer() // a stand-in for Casa; use casa.NewClient(key) for the real one
	defer srv.Close()
	client, ctx := srv.Client(), context.Background()

	res, err := casa.Check(client.CreateTask(ctx, casa.CreateTaskArgs{
		Title:    "Reseal the deck",
		Priority: casa.PriorityHigh,
		DueAt:    casa.On(2027, time.May, 1),
	}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Text)
	// Output: Added the task "Reseal the deck" to Maple House.
}

// To update a record, list its kind and find its id by name.
func ExampleResult_Find() {
	srv := casatest.NewServer(casatest.WithHousehold())
	defer srv.Close()
	client, ctx := srv.Client(), context.Background()

	list, err := casa.Check(client.ListTasks(ctx, casa.ListTasksArgs{}))
	if err != nil {
		log.Fatal(err)
	}
	task, err := list.Find("Paint the fence")
	if err != nil {
		log.Fatal(err) // no task has that title, several have, or the list could not be read
	}
	res, err := casa.Check(client.UpdateTask(ctx, casa.UpdateTaskArgs{TaskID: task.ID, Status: casa.TaskStatusDone}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Text)
	// Output: Changed the task "Paint the fence".
}

func ExampleResult_Rows() {
	list := &casa.Result{
		OK:   true,
		Tool: "list_tasks",
		Text: "Open tasks:\n- Paint the fence (id 6f1c2a90-3b7e-4d15-9a42-0c8e5d7b1f36)",
	}
	for _, row := range list.Rows() {
		fmt.Println(row.ID)
	}
	// Output: 6f1c2a90-3b7e-4d15-9a42-0c8e5d7b1f36
}

// An expense is stored together with its receipt.
func ExampleClient_CreateExpense() {
	srv := casatest.NewServer()
	defer srv.Close()
	client, ctx := srv.Client(), context.Background()

	receipt, err := casa.FileAttachment("testdata/receipt.txt")
	if err != nil {
		log.Fatal(err)
	}
	expense := casa.CreateExpenseArgs{
		Amount:      240.50,
		Category:    casa.ExpenseCategoryRepairs,
		Description: "Boiler service",
		SpentAt:     casa.NewDate(2026, time.October, 1),
	}
	res, err := casa.Check(client.CreateExpense(ctx, expense, casa.WithAttachments(receipt)))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Text)
	// Output: Added the expense "Boiler service" to Maple House. Stored with it: receipt.txt.
}

// After Check, the error alone says what became of a write.
func ExampleCheck() {
	srv := casatest.NewServer()
	defer srv.Close()
	srv.Inject(casatest.Fault{Refusal: "You cannot add tasks in this home."})
	client, ctx := srv.Client(), context.Background()

	_, err := casa.Check(client.CreateTask(ctx, casa.CreateTaskArgs{Title: "Reseal the deck"}))
	refusal, refused := errors.AsType[*casa.Refusal](err)
	switch {
	case err == nil:
		fmt.Println("The task was added.")
	case refused:
		fmt.Println("Casa refused:", refusal.Text)
	case errors.Is(err, casa.ErrOutcomeUnknown):
		fmt.Println("The task may have been added, so trying again could add a second one.")
	default:
		fmt.Println("The task was not added:", err)
	}
	// Output: Casa refused: You cannot add tasks in this home.
}

// A second call with the same key returns the first call's answer and sends nothing.
func ExampleWithIdempotencyKey() {
	srv := casatest.NewServer()
	defer srv.Close()
	ctx := context.Background()

	// The store remembers the keys. To keep them across restarts, use package casasql.
	client := srv.Client(casa.WithStore(casa.NewMemoryStore(), "my-account"))

	task := casa.CreateTaskArgs{Title: "Reseal the deck"}
	for range 2 {
		res, err := casa.Check(client.CreateTask(ctx, task, casa.WithIdempotencyKey("deck-2027")))
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println("replayed:", res.Replayed)
	}
	fmt.Println("tasks in Casa:", len(srv.Records("task")))
	// Output:
	// replayed: false
	// replayed: true
	// tasks in Casa: 1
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
	res, err = client.UpdateExpense(ctx, casa.UpdateExpenseArgs{
		ExpenseID: id, Amount: new(204.50), IsInvestment: new(false),
	})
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

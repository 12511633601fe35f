// Quickstart reads the catalog, lists and creates tasks, records an expense
// with its receipt, and shows a refusal.
package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/examples/internal/connect"
)

const usage = `Usage: go run ./examples/quickstart

Reads the catalog, adds and lists tasks, records an expense with its receipt,
and shows a refusal. It uses the account of CASA_SANDBOX_KEY if that is set, and
otherwise a sandbox of its own. It never uses CASA_KEY, because its sample
records cannot be deleted through the API.`

func main() { connect.Main(run) }

func run(ctx context.Context, args []string, out io.Writer) error {
	if err := connect.NewFlags(usage, out).Parse(args, 0); err != nil {
		return err
	}
	conn, err := connect.Open(out)
	if err != nil {
		return err
	}
	defer conn.Close()
	client := conn.Client
	ctx = casa.ContextWithCorrelationID(ctx, "quickstart")

	catalog, err := client.Catalog(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "\nThe catalog has %d tools.\n", len(catalog.Tools))

	// A refusal is no error: it is a result with OK false. An error says whether a write may have happened.
	show := func(res *casa.Result, err error) error {
		if err != nil {
			return err
		}
		verdict := "done"
		if !res.OK {
			verdict = "refused"
		}
		fmt.Fprintf(out, "\n%s, %s: %s\n", res.Tool, verdict, res.Text)
		return nil
	}

	err = show(client.CreateTask(ctx, casa.CreateTaskArgs{
		Title:    "Reseal the deck",
		Priority: casa.PriorityHigh,
		DueAt:    casa.On(time.Now().AddDate(0, 1, 0).Date()),
	}))
	if err != nil {
		return err
	}
	if err := show(client.ListTasks(ctx, casa.ListTasksArgs{})); err != nil {
		return err
	}

	receipt, err := casa.BytesAttachment("receipt.txt", []byte("Boiler service: $240.50, paid.\n"))
	if err != nil {
		return err
	}
	err = show(client.CreateExpense(ctx, casa.CreateExpenseArgs{
		Amount:      240.50,
		Category:    casa.ExpenseCategoryRepairs,
		Description: "Boiler service",
	}, casa.WithAttachments(receipt)))
	if err != nil {
		return err
	}

	// No task has this id.
	return show(client.UpdateTask(ctx, casa.UpdateTaskArgs{TaskID: "00000000-0000-4000-8000-000000000000", Status: casa.TaskStatusDone}))
}

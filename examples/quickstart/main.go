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

func main() { connect.Main(run) }

func run(ctx context.Context, _ []string, out io.Writer) error {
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

	// An error means that there was no answer. A refusal is an answer.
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

// Quickstart reads the catalog, adds a task, finds it in the list and completes it, records an expense with its
// receipt, and shows a refusal.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/examples/internal/connect"
)

const usage = `Usage: go run ./examples/quickstart

Reads the catalog, adds a task, finds it in the list and completes it, records
an expense with its receipt, and shows a refusal. It uses the account of
CASA_SANDBOX_KEY if that is set, and otherwise a sandbox of its own. It never
uses CASA_KEY, because its sample records cannot be deleted through the API.`

const taskTitle = "Reseal the deck"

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
	ctx = casa.ContextWithCorrelationID(ctx, "quickstart")

	steps := []func(context.Context, *casa.Client, io.Writer) error{
		readCatalog, addTask, completeTask, recordExpense, showRefusal,
	}
	for _, step := range steps {
		fmt.Fprintln(out)
		if err := step(ctx, conn.Client, out); err != nil {
			return err
		}
	}
	return nil
}

func readCatalog(ctx context.Context, client *casa.Client, out io.Writer) error {
	catalog, err := client.Catalog(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "The catalog has %d tools.\n", len(catalog.Tools))
	return nil
}

func addTask(ctx context.Context, client *casa.Client, out io.Writer) error {
	// Check turns a refusal into an error.
	res, err := casa.Check(client.CreateTask(ctx, casa.CreateTaskArgs{
		Title:    taskTitle,
		Priority: casa.PriorityHigh,
		DueAt:    casa.On(time.Now().AddDate(0, 1, 0).Date()),
	}))
	if err != nil {
		return err
	}
	fmt.Fprintln(out, res)
	return nil
}

// completeTask looks up the task's id by its title, as a program does for a record that it did not create.
func completeTask(ctx context.Context, client *casa.Client, out io.Writer) error {
	list, err := casa.Check(client.ListTasks(ctx, casa.ListTasksArgs{}))
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%v\n\n", list)

	task, err := list.Find(taskTitle)
	if errors.Is(err, casa.ErrAmbiguous) {
		// An earlier run can have left an open task with the same title.
		fmt.Fprintln(out, "No task was completed:", err)
		return nil
	}
	if err != nil {
		return err
	}
	res, err := casa.Check(client.UpdateTask(ctx, casa.UpdateTaskArgs{TaskID: task.ID, Status: casa.TaskStatusDone}))
	if err != nil {
		return err
	}
	fmt.Fprintln(out, res)
	return nil
}

func recordExpense(ctx context.Context, client *casa.Client, out io.Writer) error {
	receipt, err := casa.BytesAttachment("receipt.txt", []byte("Boiler service: $240.50, paid.\n"))
	if err != nil {
		return err
	}
	expense := casa.CreateExpenseArgs{Amount: 240.50, Category: casa.ExpenseCategoryRepairs, Description: "Boiler service"}
	res, err := casa.Check(client.CreateExpense(ctx, expense, casa.WithAttachments(receipt)))
	if err != nil {
		return err
	}
	fmt.Fprintln(out, res)
	return nil
}

// showRefusal updates a task that does not exist. Without Check, a refusal is a result whose OK is false.
func showRefusal(ctx context.Context, client *casa.Client, out io.Writer) error {
	const unknownID = "00000000-0000-4000-8000-000000000000"
	res, err := client.UpdateTask(ctx, casa.UpdateTaskArgs{TaskID: unknownID, Status: casa.TaskStatusDone})
	if err != nil {
		return err
	}
	fmt.Fprintln(out, res)
	return nil
}

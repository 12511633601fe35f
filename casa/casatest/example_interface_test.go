package casatest_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

// This file has the code that docs/testing.md quotes.

// TaskClient has the methods of *casa.Client that completeTask uses.
type TaskClient interface {
	ListTasks(context.Context, casa.ListTasksArgs, ...casa.CallOption) (*casa.Result, error)
	UpdateTask(context.Context, casa.UpdateTaskArgs, ...casa.CallOption) (*casa.Result, error)
}

func completeTask(ctx context.Context, client TaskClient, title string) error {
	list, err := casa.Check(client.ListTasks(ctx, casa.ListTasksArgs{}))
	if err != nil {
		return err
	}
	task, err := list.Find(title)
	if err != nil {
		return err
	}
	_, err = casa.Check(client.UpdateTask(ctx, casa.UpdateTaskArgs{TaskID: task.ID, Status: casa.TaskStatusDone}))
	return err
}

func TestCompleteTask(t *testing.T) {
	srv := casatest.NewServer()
	defer srv.Close()
	client := srv.Client()
	_, err := casa.Check(client.CreateTask(t.Context(), casa.CreateTaskArgs{Title: "Reseal the deck"}))
	require.NoError(t, err)

	require.NoError(t, completeTask(t.Context(), client, "Reseal the deck"))
	assert.Equal(t, "done", srv.Records("task")[0].Fields["status"])
}

func TestCompleteTaskWhenTheResponseIsLost(t *testing.T) {
	srv := casatest.NewServer(casatest.WithHousehold())
	defer srv.Close()
	srv.Inject(casatest.Fault{Tool: "update_task", LoseReply: true})

	err := completeTask(t.Context(), srv.Client(), "Paint the fence")
	require.ErrorIs(t, err, casa.ErrOutcomeUnknown)
}

type fakeTasks struct {
	list    string
	updates []casa.UpdateTaskArgs
}

func (f *fakeTasks) ListTasks(context.Context, casa.ListTasksArgs, ...casa.CallOption) (*casa.Result, error) {
	return &casa.Result{OK: true, Tool: "list_tasks", Text: f.list}, nil
}

func (f *fakeTasks) UpdateTask(_ context.Context, args casa.UpdateTaskArgs, _ ...casa.CallOption) (*casa.Result, error) {
	f.updates = append(f.updates, args)
	return &casa.Result{OK: true, Tool: "update_task"}, nil
}

func TestCompleteTaskWithAFake(t *testing.T) {
	const id = "6f1c2a90-3b7e-4d15-9a42-0c8e5d7b1f36"
	fake := &fakeTasks{list: "- Reseal the deck (id " + id + ")"}

	require.NoError(t, completeTask(t.Context(), fake, "Reseal the deck"))
	assert.Equal(t, []casa.UpdateTaskArgs{{TaskID: id, Status: casa.TaskStatusDone}}, fake.updates)
}

package casa

import "context"

// ListTasks runs list_tasks: the open tasks, or those of another status, with their ids.
//
// It needs the scope record:read. Casa's own assistant runs it without approval.
func (c *Client) ListTasks(ctx context.Context, args ListTasksArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "list_tasks", &args, opts)
}

// CreateTask runs create_task: it adds a to-do. One with a due date also shows on the
// calendar.
//
// It needs the scope record:write. Casa's own assistant runs it without approval.
func (c *Client) CreateTask(ctx context.Context, args CreateTaskArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "create_task", &args, opts)
}

// UpdateTask runs update_task: it changes the fields that are set. [TaskStatusDone]
// completes the task.
//
// It needs the scope record:write. Casa's own assistant asks a person for approval first.
func (c *Client) UpdateTask(ctx context.Context, args UpdateTaskArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "update_task", &args, opts)
}

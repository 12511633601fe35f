package casa

import "context"

// ListMaintenance runs list_maintenance: the recurring plans, with their ids and when each
// is due. Paused plans are listed only with [MaintenanceFilterAll]. It gives no costs.
//
// It needs the scope record:read. Casa's own assistant runs it without approval.
func (c *Client) ListMaintenance(ctx context.Context, args ListMaintenanceArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "list_maintenance", &args, opts)
}

// CreateMaintenancePlan runs create_maintenance_plan: it adds a job that repeats. It does
// not mark the job done. Use [Client.CompleteMaintenance] for that.
//
// It needs the scope record:write. Casa's own assistant asks a person for approval first.
func (c *Client) CreateMaintenancePlan(
	ctx context.Context, args CreateMaintenancePlanArgs, opts ...CallOption,
) (*Result, error) {
	return c.typed(ctx, "create_maintenance_plan", &args, opts)
}

// UpdateMaintenancePlan runs update_maintenance_plan: it changes the fields that are set.
// Active pauses or resumes the plan.
//
// It needs the scope record:write. Casa's own assistant asks a person for approval first.
func (c *Client) UpdateMaintenancePlan(
	ctx context.Context, args UpdateMaintenancePlanArgs, opts ...CallOption,
) (*Result, error) {
	return c.typed(ctx, "update_maintenance_plan", &args, opts)
}

// CompleteMaintenance runs complete_maintenance: it records that a plan's job was done. A
// Cost is recorded with it, so do not call [Client.CreateExpense] as well.
//
// It needs the scope record:write. Casa's own assistant asks a person for approval first.
func (c *Client) CompleteMaintenance(
	ctx context.Context, args CompleteMaintenanceArgs, opts ...CallOption,
) (*Result, error) {
	return c.typed(ctx, "complete_maintenance", &args, opts)
}

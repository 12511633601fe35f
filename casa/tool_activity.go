package casa

import "context"

// ListRecentActivity runs list_recent_activity: the latest entries of the timeline, with
// their ids. Writes made with a key show there, but one that is not listed may still have
// been made, so the list cannot settle an [ErrOutcomeUnknown].
//
// It needs the scope record:read. Casa's own assistant runs it without approval.
func (c *Client) ListRecentActivity(
	ctx context.Context, args ListRecentActivityArgs, opts ...CallOption,
) (*Result, error) {
	return c.typed(ctx, "list_recent_activity", &args, opts)
}

// LogActivity runs log_activity: it adds something that happened to the timeline. For the
// job of a maintenance plan use [Client.CompleteMaintenance], and for a payment
// [Client.CreateExpense].
//
// It needs the scope record:write. Casa's own assistant runs it without approval.
func (c *Client) LogActivity(ctx context.Context, args LogActivityArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "log_activity", &args, opts)
}

package casa

import "context"

// ListRecentActivity runs list_recent_activity: the latest entries of the timeline, with
// their ids. Writes made with a key show there, so it is the place to look after
// [ErrOutcomeUnknown].
//
// Scope record:read. Casa's own assistant does not ask first.
func (c *Client) ListRecentActivity(ctx context.Context, args ListRecentActivityArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "list_recent_activity", &args, opts)
}

// LogActivity runs log_activity: it adds something that happened to the timeline.
//
// Scope record:write. Casa's own assistant does not ask first.
func (c *Client) LogActivity(ctx context.Context, args LogActivityArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "log_activity", &args, opts)
}

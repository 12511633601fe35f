package casa

import "context"

// ListCalendarEvents runs list_calendar_events: the upcoming events, with their ids.
//
// It needs the scope record:read. Casa's own assistant runs it without approval.
func (c *Client) ListCalendarEvents(
	ctx context.Context, args ListCalendarEventsArgs, opts ...CallOption,
) (*Result, error) {
	return c.typed(ctx, "list_calendar_events", &args, opts)
}

// CreateCalendarEvent runs create_calendar_event: it adds an event or a deadline.
//
// It needs the scope record:write. Casa's own assistant runs it without approval.
func (c *Client) CreateCalendarEvent(
	ctx context.Context, args CreateCalendarEventArgs, opts ...CallOption,
) (*Result, error) {
	return c.typed(ctx, "create_calendar_event", &args, opts)
}

// UpdateCalendarEvent runs update_calendar_event: it changes the fields that are set.
// [EventStatusCancelled] cancels the event.
//
// It needs the scope record:write. Casa's own assistant asks a person for approval first.
func (c *Client) UpdateCalendarEvent(
	ctx context.Context, args UpdateCalendarEventArgs, opts ...CallOption,
) (*Result, error) {
	return c.typed(ctx, "update_calendar_event", &args, opts)
}

package casa

import "context"

// ListIrrigationZones runs list_irrigation_zones: the controllers and their zones, with
// the zones' ids.
//
// Scope record:read. Casa's own assistant does not ask first.
func (c *Client) ListIrrigationZones(ctx context.Context, args ListIrrigationZonesArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "list_irrigation_zones", &args, opts)
}

// ListIrrigationRuns runs list_irrigation_runs: the latest waterings, with the reason for
// any that was skipped.
//
// Scope record:read. Casa's own assistant does not ask first.
func (c *Client) ListIrrigationRuns(ctx context.Context, args ListIrrigationRunsArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "list_irrigation_runs", &args, opts)
}

// RunIrrigationZone runs run_irrigation_zone: it turns on real water in one zone, at once.
// It goes ahead of other waiting calls.
//
// Scope record:write. Casa's own assistant asks a person first.
func (c *Client) RunIrrigationZone(ctx context.Context, args RunIrrigationZoneArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "run_irrigation_zone", &args, opts)
}

// StopIrrigationZone runs stop_irrigation_zone: it turns the water off, perhaps in every
// zone of that controller. It goes ahead of other waiting calls, and does not wait for the
// client's pacing. An earlier [Client.RunIrrigationZone] either goes first or fails with
// [ErrStartWithdrawn]. If it goes first and has no answer after 10 seconds, the stop is
// sent all the same, and Casa may carry out the two in either order.
//
// Scope record:write. Casa's own assistant asks a person first.
func (c *Client) StopIrrigationZone(ctx context.Context, args StopIrrigationZoneArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "stop_irrigation_zone", &args, opts)
}

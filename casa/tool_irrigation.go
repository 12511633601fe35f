package casa

import "context"

// ListIrrigationZones runs list_irrigation_zones: the controllers and their zones, with
// the zones' ids.
//
// It needs the scope record:read. Casa's own assistant runs it without approval.
func (c *Client) ListIrrigationZones(
	ctx context.Context, args ListIrrigationZonesArgs, opts ...CallOption,
) (*Result, error) {
	return c.typed(ctx, "list_irrigation_zones", &args, opts)
}

// ListIrrigationRuns runs list_irrigation_runs: the latest waterings, with the reason for
// any that was skipped.
//
// It needs the scope record:read. Casa's own assistant runs it without approval.
func (c *Client) ListIrrigationRuns(
	ctx context.Context, args ListIrrigationRunsArgs, opts ...CallOption,
) (*Result, error) {
	return c.typed(ctx, "list_irrigation_runs", &args, opts)
}

// RunIrrigationZone runs run_irrigation_zone: it turns on real water in one zone, at once.
// It goes ahead of other waiting calls, but after any earlier stop for the same home.
// It is not sent if that takes over two minutes, or if the client's store cannot be read.
//
// A later stop for the same home withdraws a start that has not been sent, which is
// then [ErrStartWithdrawn]. If the start is in flight, the stop is sent again once
// the start has been answered, and [Result].Advice says so. See [Client.StopIrrigationZone].
//
// It needs the scope record:write. Casa's own assistant asks a person for approval first.
func (c *Client) RunIrrigationZone(
	ctx context.Context, args RunIrrigationZoneArgs, opts ...CallOption,
) (*Result, error) {
	return c.typed(ctx, "run_irrigation_zone", &args, opts)
}

// StopIrrigationZone runs stop_irrigation_zone: it turns the water off in that zone, and on
// most controllers in all of that controller's zones. Other controllers keep watering.
//
// A stop is always sent, and ignores [WithIdempotencyKey]. It does not wait for its turn under the
// rate limit, only for the pause after a 429, and for the client's store for at most a second.
// Like any call it is not retried after a 5xx status, but it is always safe to call it again.
//
// A home's starts and stops take effect as if they had run in the order in which they were
// called. A call that names no home counts for every home. The client keeps that order like this:
//
//   - A stop withdraws the earlier starts for its home that have not been sent, whatever their controller.
//   - If an earlier start is in flight, the stop is sent at once, and again after that start has been answered.
//     If the start is this client's, the stop returns only after that. If it is another replica's, that replica
//     finds the stop in the store and sends it again. If Casa fails then, the client that is sending keeps
//     trying for 5 minutes, and reports a failure through [Client.Wait] and its logger.
//   - A later start on the same client waits until all that is over.
//   - A stop that Casa refuses, or rejects with a status such as 403, changes nothing and is not sent again.
//
// The order has three limits. A start that never gets an answer may still be carried
// out later. Another replica cannot act on a stop that the store failed to record.
// [Result].Advice reports both, as far as this client knows of them. And a stop that
// one replica sends again can end a later start that another replica has just made.
//
// It needs the scope record:write. Casa's own assistant asks a person for approval first.
func (c *Client) StopIrrigationZone(
	ctx context.Context, args StopIrrigationZoneArgs, opts ...CallOption,
) (*Result, error) {
	return c.typed(ctx, "stop_irrigation_zone", &args, opts)
}

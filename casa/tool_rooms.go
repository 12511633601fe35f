package casa

import "context"

// ListFloors runs list_floors: the floors and their rooms, with the ids of both.
//
// It needs the scope record:read. Casa's own assistant runs it without approval.
func (c *Client) ListFloors(ctx context.Context, args ListFloorsArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "list_floors", &args, opts)
}

// CreateFloor runs create_floor: it adds a level to the home.
//
// It needs the scope record:write. Casa's own assistant runs it without approval.
func (c *Client) CreateFloor(ctx context.Context, args CreateFloorArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "create_floor", &args, opts)
}

// UpdateFloor runs update_floor: it changes the fields that are set.
//
// It needs the scope record:write. Casa's own assistant asks a person for approval first.
func (c *Client) UpdateFloor(ctx context.Context, args UpdateFloorArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "update_floor", &args, opts)
}

// CreateRoom runs create_room: it adds a room, on a floor if one is given.
//
// It needs the scope record:write. Casa's own assistant runs it without approval.
func (c *Client) CreateRoom(ctx context.Context, args CreateRoomArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "create_room", &args, opts)
}

// UpdateRoom runs update_room: it changes the fields that are set.
//
// It needs the scope record:write. Casa's own assistant asks a person for approval first.
func (c *Client) UpdateRoom(ctx context.Context, args UpdateRoomArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "update_room", &args, opts)
}

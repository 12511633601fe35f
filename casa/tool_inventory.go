package casa

import "context"

// SearchInventory runs search_inventory: the appliances, fixtures and devices that match,
// with their ids.
//
// It needs the scope record:read. Casa's own assistant runs it without approval.
func (c *Client) SearchInventory(ctx context.Context, args SearchInventoryArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "search_inventory", &args, opts)
}

// CreateInventoryItem runs create_inventory_item: it adds an appliance, fixture or device.
// Search first, to avoid a duplicate.
//
// It needs the scope record:write. Casa's own assistant asks a person for approval first.
func (c *Client) CreateInventoryItem(
	ctx context.Context, args CreateInventoryItemArgs, opts ...CallOption,
) (*Result, error) {
	return c.typed(ctx, "create_inventory_item", &args, opts)
}

// UpdateInventoryItem runs update_inventory_item: it changes the fields that are set.
//
// It needs the scope record:write. Casa's own assistant asks a person for approval first.
func (c *Client) UpdateInventoryItem(
	ctx context.Context, args UpdateInventoryItemArgs, opts ...CallOption,
) (*Result, error) {
	return c.typed(ctx, "update_inventory_item", &args, opts)
}

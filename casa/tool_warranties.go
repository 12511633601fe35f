package casa

import "context"

// ListWarranties runs list_warranties: the warranties, with their ids and whether each has
// expired.
//
// It needs the scope record:read. Casa's own assistant runs it without approval.
func (c *Client) ListWarranties(ctx context.Context, args ListWarrantiesArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "list_warranties", &args, opts)
}

// CreateWarranty runs create_warranty: it adds a warranty or a service contract to an item
// that is in the inventory already.
//
// It needs the scope record:write. Casa's own assistant asks a person for approval first.
func (c *Client) CreateWarranty(ctx context.Context, args CreateWarrantyArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "create_warranty", &args, opts)
}

// UpdateWarranty runs update_warranty: it changes the fields that are set.
//
// It needs the scope record:write. Casa's own assistant asks a person for approval first.
func (c *Client) UpdateWarranty(ctx context.Context, args UpdateWarrantyArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "update_warranty", &args, opts)
}

package casa

import "context"

// ListServices runs list_services: the active services and utilities, with their ids and
// costs. Paused and cancelled ones are left out.
//
// It needs the scope record:read. Casa's own assistant runs it without approval.
func (c *Client) ListServices(ctx context.Context, args ListServicesArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "list_services", &args, opts)
}

// CreateService runs create_service: it adds a recurring service or a utility.
//
// It needs the scope record:write. Casa's own assistant asks a person for approval first.
func (c *Client) CreateService(ctx context.Context, args CreateServiceArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "create_service", &args, opts)
}

// UpdateService runs update_service: it changes the fields that are set.
//
// It needs the scope record:write. Casa's own assistant asks a person for approval first.
func (c *Client) UpdateService(ctx context.Context, args UpdateServiceArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "update_service", &args, opts)
}

package casa

import "context"

// GetMortgage runs get_mortgage: the home's loan, with its id and balance.
//
// It needs the scope record:read. Casa's own assistant runs it without approval.
func (c *Client) GetMortgage(ctx context.Context, args GetMortgageArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "get_mortgage", &args, opts)
}

// CreateMortgage runs create_mortgage: it records the loan. A home can have only one, and
// its principal, term and start cannot be changed later. A rate of zero is rejected, because
// it looks like a forgotten field. To send a real zero, use [Client.Call].
//
// It needs the scope record:write. Casa's own assistant asks a person for approval first.
func (c *Client) CreateMortgage(ctx context.Context, args CreateMortgageArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "create_mortgage", &args, opts)
}

// UpdateMortgage runs update_mortgage: it changes the fields that are set.
//
// It needs the scope record:write. Casa's own assistant asks a person for approval first.
func (c *Client) UpdateMortgage(ctx context.Context, args UpdateMortgageArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "update_mortgage", &args, opts)
}

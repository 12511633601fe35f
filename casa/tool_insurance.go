package casa

import "context"

// ListInsurance runs list_insurance: the policies, with their ids and whether each has
// expired.
//
// It needs the scope record:read. Casa's own assistant runs it without approval.
func (c *Client) ListInsurance(ctx context.Context, args ListInsuranceArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "list_insurance", &args, opts)
}

// CreateInsurancePolicy runs create_insurance_policy: it adds a policy. Record a renewal
// with [Client.UpdateInsurancePolicy].
//
// It needs the scope record:write. Casa's own assistant asks a person for approval first.
func (c *Client) CreateInsurancePolicy(
	ctx context.Context, args CreateInsurancePolicyArgs, opts ...CallOption,
) (*Result, error) {
	return c.typed(ctx, "create_insurance_policy", &args, opts)
}

// UpdateInsurancePolicy runs update_insurance_policy: it changes the fields that are set.
//
// It needs the scope record:write. Casa's own assistant asks a person for approval first.
func (c *Client) UpdateInsurancePolicy(
	ctx context.Context, args UpdateInsurancePolicyArgs, opts ...CallOption,
) (*Result, error) {
	return c.typed(ctx, "update_insurance_policy", &args, opts)
}

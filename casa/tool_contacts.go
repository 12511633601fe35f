package casa

import "context"

// ListContacts runs list_contacts: the people and vendors that match, with their ids.
//
// It needs the scope record:read. Casa's own assistant runs it without approval.
func (c *Client) ListContacts(ctx context.Context, args ListContactsArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "list_contacts", &args, opts)
}

// CreateContact runs create_contact: it adds a person or a company.
//
// It needs the scope record:write. Casa's own assistant asks a person for approval first.
func (c *Client) CreateContact(ctx context.Context, args CreateContactArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "create_contact", &args, opts)
}

// UpdateContact runs update_contact: it changes the fields that are set.
//
// It needs the scope record:write. Casa's own assistant asks a person for approval first.
func (c *Client) UpdateContact(ctx context.Context, args UpdateContactArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "update_contact", &args, opts)
}

package casa

import "context"

// ListExpenses runs list_expenses: a year's total, its split by category, and only the
// largest expenses, with their ids. Keep the id of a smaller one when you create it, as no
// list gives it later.
//
// It needs the scope record:read. Casa's own assistant runs it without approval.
func (c *Client) ListExpenses(ctx context.Context, args ListExpensesArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "list_expenses", &args, opts)
}

// CreateExpense runs create_expense: it records a payment, which also shows on the
// timeline. Pass a receipt through [WithAttachments]. An Amount of zero is rejected, because
// it looks like a forgotten field. To send a real zero, use [Client.Call].
//
// It needs the scope record:write. Casa's own assistant asks a person for approval first.
func (c *Client) CreateExpense(ctx context.Context, args CreateExpenseArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "create_expense", &args, opts)
}

// UpdateExpense runs update_expense: it changes the fields that are set.
//
// It needs the scope record:write. Casa's own assistant asks a person for approval first.
func (c *Client) UpdateExpense(ctx context.Context, args UpdateExpenseArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "update_expense", &args, opts)
}

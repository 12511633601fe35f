package casa

import "context"

// ListNotes runs list_notes: the newest notes, each with its id and only an excerpt of its
// text.
//
// It needs the scope record:read. Casa's own assistant runs it without approval.
func (c *Client) ListNotes(ctx context.Context, args ListNotesArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "list_notes", &args, opts)
}

// CreateNote runs create_note: it adds a note on the home or on an item.
//
// It needs the scope record:write. Casa's own assistant runs it without approval.
func (c *Client) CreateNote(ctx context.Context, args CreateNoteArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "create_note", &args, opts)
}

// UpdateNote runs update_note: it replaces the whole text, and the title if that is set.
// Body is needed even to change only the title, and [Client.ListNotes] shows only an
// excerpt of it.
//
// It needs the scope record:write. Casa's own assistant asks a person for approval first.
func (c *Client) UpdateNote(ctx context.Context, args UpdateNoteArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "update_note", &args, opts)
}

package casa

import "context"

// FindFiles runs find_files: the stored files whose names match, with their ids. An empty
// list only means that the account can see no match.
//
// It needs the scope record:read. Casa's own assistant runs it without approval.
func (c *Client) FindFiles(ctx context.Context, args FindFilesArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "find_files", &args, opts)
}

// ReadDocument runs read_document: it answers one question from a stored PDF or photo, and
// spends the account's AI budget.
//
// It needs the scope record:read. Casa's own assistant runs it without approval.
func (c *Client) ReadDocument(ctx context.Context, args ReadDocumentArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "read_document", &args, opts)
}

// AttachFile runs attach_file: it stores the files given to [WithAttachments] on an
// existing record. Files that went with the call that created the record are stored
// already.
//
// It needs the scope files:write. Casa's own assistant asks a person for approval first.
func (c *Client) AttachFile(ctx context.Context, args AttachFileArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "attach_file", &args, opts)
}

// UploadToFiles runs upload_to_files: it stores the files given to [WithAttachments] in a
// folder, tied to no record. Set Folder for a standard folder, or FolderID for any other.
//
// It needs the scope files:write. Casa's own assistant asks a person for approval first.
func (c *Client) UploadToFiles(ctx context.Context, args UploadToFilesArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "upload_to_files", &args, opts)
}

// ListFolders runs list_folders: the folders that the account can see, with their ids and
// paths. To list files, use [Client.FindFiles].
//
// It needs the scope record:read. Casa's own assistant runs it without approval.
func (c *Client) ListFolders(ctx context.Context, args ListFoldersArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "list_folders", &args, opts)
}

// CreateFolder runs create_folder: it adds an empty folder and stores no files. Use
// [Client.UploadToFiles] for those.
//
// It needs the scope files:write. Casa's own assistant runs it without approval.
func (c *Client) CreateFolder(ctx context.Context, args CreateFolderArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "create_folder", &args, opts)
}

// UpdateFolder runs update_folder: it changes the fields that are set.
//
// It needs the scope files:write. Casa's own assistant asks a person for approval first.
func (c *Client) UpdateFolder(ctx context.Context, args UpdateFolderArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "update_folder", &args, opts)
}

package nosso

import (
	"context"
	"encoding/json"
)

// ListArgs holds the arguments of [Client.List].
type ListArgs struct {
	// Place is the ID of a place, such as a shop. A call without Place returns the
	// IDs. With Place, the items still to buy are grouped by the sections of that place.
	Place string `json:"place,omitzero"`
}

// ListResult is the result of [Client.List]. The service does not document the
// shape of its parts, so they are raw JSON. A part that the server left out is nil.
type ListResult struct {
	Result
	Open   json.RawMessage // the items to buy, by place; a place with nothing to buy is left out
	Bought json.RawMessage // the items that were bought, latest first
}

// List returns the shopping list.
func (c *Client) List(ctx context.Context, args ListArgs) (*ListResult, error) {
	res, err := c.newCall(listTool).run(ctx, args, checkUTF8("place", args.Place))
	if err != nil {
		return nil, err
	}
	fields := res.fields()
	return &ListResult{Result: res, Open: fields["open"], Bought: fields["bought"]}, nil
}

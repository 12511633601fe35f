package nosso

import (
	"context"
	"encoding/json"
)

// ListArgs holds the arguments of [Client.List].
type ListArgs struct {
	// Place is a place's id, from a call without one. It groups the open items by that place's sections.
	Place string `json:"place,omitzero"`
}

// ListResult is the result of [Client.List]. The page gives its parts no
// shape, and each is nil if the result has none of that name.
type ListResult struct {
	Result
	Open   json.RawMessage // by place; a place with nothing to buy is left out
	Bought json.RawMessage // latest first
}

// List returns the shopping list.
func (c *Client) List(ctx context.Context, args ListArgs) (*ListResult, error) {
	res, err := c.newCall("list").run(ctx, args, checkText("place", args.Place))
	if err != nil {
		return nil, err
	}
	f := res.fields()
	return &ListResult{Result: res, Open: f["open"], Bought: f["bought"]}, nil
}

package nosso

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
)

// QuestionsArgs holds the arguments of [Client.Questions].
type QuestionsArgs struct {
	Week string `json:"week,omitzero"` // an ISO week such as 2026-W43; empty for every week
}

// QuestionsResult is the result of [Client.Questions].
type QuestionsResult struct {
	Result
	Questions Field[[]Question]
}

// Question is something that the token's owner has to decide.
type Question struct {
	Title   string          `json:"title"`
	Options json.RawMessage `json:"options,omitzero"`
	Date    json.RawMessage `json:"date,omitzero"`
	Raw     json.RawMessage `json:"-"` // the whole question
}

// UnmarshalJSON decodes a question, and fails if it has no title.
func (q *Question) UnmarshalJSON(data []byte) error {
	type plain Question
	if err := json.Unmarshal(data, (*plain)(q)); err != nil {
		return err
	}
	if q.Title == "" {
		return errors.New("a question needs a title")
	}
	q.Raw = slices.Clone(data)
	return nil
}

// Questions returns the questions that the token's owner has to answer, nearest deadline first.
func (c *Client) Questions(ctx context.Context, args QuestionsArgs) (*QuestionsResult, error) {
	week, argsErr := normalizeWeek(args.Week)
	res, err := c.newCall(questionsTool).run(ctx, QuestionsArgs{Week: week}, argsErr)
	if err != nil {
		return nil, err
	}
	return &QuestionsResult{Result: res, Questions: Field[[]Question]{Raw: res.fields()["questions"]}}, nil
}

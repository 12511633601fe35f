package casa

import (
	"context"
	"strings"

	"github.com/casa-sdk/casa-go/casa/internal/answer"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// recordID returns the id of the record that the tool made, or "".
func recordID(tool string, a answer.Answer) string {
	if a.Created == nil || !isKindOf(tool, a.Created.EntityType) {
		return ""
	}
	return a.Created.ID
}

func createdID(w ledger.Write) string { return recordID(w.Tool, answer.Decode(w.Answer)) }

// takeRecordID checks an id that a person gave for key, and returns it as it is stored. It may be "".
func (c *Client) takeRecordID(ctx context.Context, id, key string) (string, error) {
	if id = strings.TrimSpace(id); id == "" { // people paste it
		return "", nil
	}
	if err := checkStoredName(id, c.transport.Key); err != nil {
		return "", transport.Invalid("the record's id %w", err)
	}
	if err := c.refusePlaceholders([]byte(id)); err != nil {
		return "", err
	}
	// Two keys with one record would overwrite each other's fields.
	writes, err := c.ledger.Writes(ctx, ledger.UserKeys, ledger.UserKeys)
	if err != nil {
		return "", err
	}
	for _, w := range writes {
		if w.Name != key && createdID(w.FirstWrite()) == id {
			return "", transport.Invalid("the record %q belongs to the key %q: to change its key, use RenameKey", id, w.Name)
		}
	}
	return id, nil
}

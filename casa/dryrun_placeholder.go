package casa

import (
	"crypto/rand"
	"regexp"
	"strings"

	"github.com/casa-sdk/casa-go/internal/transport"
)

// A placeholder is the id of a record that a dry run has only planned.
const placeholderPrefix = "casa-dry-run-id-"

var placeholderPattern = regexp.MustCompile(placeholderPrefix + "[a-z0-9]{8}")

func newPlaceholder() string { return placeholderPrefix + strings.ToLower(rand.Text()[:8]) }

func isPlaceholder(text string) bool {
	return text != "" && placeholderPattern.FindString(text) == text
}

// refusePlaceholders fails if a client that sends its writes is given a placeholder anywhere in text.
func (c *Client) refusePlaceholders(text []byte) error {
	if c.plan != nil {
		return nil
	}
	if found := placeholderPattern.Find(text); found != nil {
		return transport.Invalid("%s is a placeholder from a dry run, and no record has that id", found)
	}
	return nil
}

package words

import (
	"regexp"

	"github.com/casa-sdk/casa-go/internal/visible"
)

// Backslashes are doubled only before a quotation mark, including the closing one, where a reader could take them for
// an escape. All others are left as they are.
var (
	innerQuote    = regexp.MustCompile(`(\\*)"`)
	lastBackslash = regexp.MustCompile(`\\+$`)
)

// Quote puts text in quotation marks, so that a person can tell it from the words around it. It escapes only the
// characters that could end the quotation early, hide text, or imitate a new line.
func Quote(text string) string {
	text = innerQuote.ReplaceAllString(visible.Escape(text), `$1$1\"`)
	return `"` + lastBackslash.ReplaceAllString(text, `$0$0`) + `"`
}

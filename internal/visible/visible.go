// Package visible reveals the characters that could hide text from a person who is asked to approve it.
package visible

import (
	"regexp"
	"strconv"
	"strings"
)

// These patterns match what is escaped.
const (
	// invisible is the inside of a character class. It has the control characters,
	// the line breaks, and the characters that are drawn as nothing.
	invisible = `\p{Cc}\p{Zl}\p{Zp}\x{AD}\x{34F}\x{61C}\x{115F}\x{1160}\x{17B4}\x{17B5}\x{180B}-\x{180F}` +
		`\x{200B}-\x{200F}\x{202A}-\x{202E}\x{2060}-\x{206F}\x{2800}\x{3164}\x{FE00}-\x{FE0F}\x{FEFF}\x{FFA0}` +
		`\x{FFF0}-\x{FFFC}\x{13430}-\x{1343F}\x{1BCA0}-\x{1BCA3}\x{1D159}\x{1D173}-\x{1D17A}\x{E0000}-\x{E0FFF}`
	invisibleChar = `[` + invisible + `]`

	// longRun is a run of spaces, which can wrap into what looks like a new line,
	// or a stack of accents, which can cover the line above.
	longRun = `\p{Zs}{4,}|[\p{M}` + invisible + `]{12,}`
)

// These patterns match the ordinary uses of invisible characters, which are not
// escaped. Each has only a few, next to the character that they act on.
const (
	optionalJoiner = `[\x{200B}-\x{200D}\x{2060}\x{180E}\x{2800}]?`
	// joinedChar is an emoji or a character outside ASCII, with its joiners and its variation selector.
	joinedChar = optionalJoiner + `[^[:ascii:]\p{Zs}` + invisible + `][\x{FE00}-\x{FE0F}\x{180B}-\x{180F}]?` +
		optionalJoiner
	// hanVariant is a Chinese character with a selector for one of its forms.
	hanVariant = `\p{Han}[\x{E0100}-\x{E011F}]`
	// directionMark is a Hebrew or Arabic letter that a mark of writing direction follows.
	directionMark = `[\x{5D0}-\x{5EA}\x{620}-\x{6D3}][[:punct:]]?[\x{200E}\x{200F}\x{61C}]`
	// keycap is the emoji of a telephone key.
	keycap = `[0-9#*]\x{FE0F}\x{20E3}`
	// ukFlag is the flag of England, Scotland or Wales, which is spelled with invisible letters.
	ukFlag = `🏴\x{E0067}\x{E0062}` +
		`(?:\x{E0065}\x{E006E}\x{E0067}|\x{E0073}\x{E0063}\x{E0074}|\x{E0077}\x{E006C}\x{E0073})\x{E007F}`
	// softHyphen is a letter after which a word may be broken.
	softHyphen = `\p{L}\x{AD}`
)

var (
	// candidate matches both kinds. The first alternative that fits wins, so an
	// invisible character is matched alone only if it is not part of an ordinary use.
	candidate = regexp.MustCompile(strings.Join([]string{
		longRun, ukFlag, keycap, hanVariant, directionMark, softHyphen, joinedChar, invisibleChar,
	}, "|"))
	needsEscape = regexp.MustCompile(`^(?:` + longRun + `|` + invisibleChar + `)$`)
)

// Escape replaces the characters that can hide text or imitate a new line with
// Go escapes, such as \u202e. Ordinary writing in any script is left unchanged.
func Escape(text string) string {
	return candidate.ReplaceAllStringFunc(strings.ToValidUTF8(text, "\uFFFD"), func(match string) string {
		if !needsEscape.MatchString(match) {
			return match
		}
		escaped := strings.Trim(strconv.QuoteToASCII(match), `"`)
		return strings.ReplaceAll(escaped, " ", `\x20`)
	})
}

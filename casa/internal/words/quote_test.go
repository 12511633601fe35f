package words_test

import (
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"

	"github.com/casa-sdk/casa-go/casa/internal/words"
)

// tags spells text in the characters that nothing draws, and that a model can read.
func tags(text string) string {
	return strings.Map(func(r rune) rune { return r + 0xE0000 }, text)
}

func TestOrdinaryWritingReadsAsItWasWritten(t *testing.T) {
	for name, text := range map[string]string{
		"nothing":                   "",
		"emoji with selectors":      "❤\ufe0f ☺\ufe0e ‼\ufe0f ℹ\ufe0f ©\ufe0f",
		"joined emoji":              "👨\u200d👩\u200d👧\u200d👦 ❤\ufe0f\u200d🔥 🏳\ufe0f\u200d⚧\ufe0f 👩🏽\u200d🔧 ⛹\ufe0f\u200d♀\ufe0f",
		"an emoji newer than Go":    "\U0001FAE9",
		"flags":                     "🇧🇷 🏴" + tags("gbeng\x7f") + "🏴" + tags("gbsct\x7f") + "🏴" + tags("gbwls\x7f"),
		"keycaps":                   "1\ufe0f\u20e32\ufe0f\u20e3 #\ufe0f\u20e3",
		"Persian":                   "می\u200cخواهم PDF\u200cها",
		"Arabic signs":              "\u0600١٢ \u06dd٣",
		"Hebrew":                    "שָׁלוֹם עולם!\u200f",
		"Hindi, Sinhala, Malayalam": "क्\u200dष क्\u200cष ශ්\u200dරී അവന്\u200d",
		"Thai and Tibetan":          "น้ำ\u200bที่บ้าน ཧྐྵྨླྺྼྻྂ",
		"Mongolian":                 "ᠬᠠᠷ\u180eᠠ ᠭ\u180b",
		"Japanese":                  "葛\U000E0100城\u3000太郎",
		"Braille":                   "⠓⠊\u2800⠁",
		"loose accents":             "avo\u0301 Vie\u0323\u0302t",
		"a soft hyphen":             "Haus\u00adrat",
		"spaces":                    "R$\u00a0240. Prix\u202f:  two,   three",
		"apostrophes":               "Ana's “big” d’água",
		"backslashes":               `C:\Users\new \\nas\photos ¯\_(ツ)_/¯ $1`,
	} {
		assert.Equal(t, `"`+text+`"`, words.Quote(text), name)
	}
}

func TestWhatCouldMisleadIsEscaped(t *testing.T) {
	for text, want := range map[string]string{
		`55" TV`:                           `"55\" TV"`,
		`x\" y\\"`:                         `"x\\\" y\\\\\""`,
		`C:\`:                              `"C:\\"`,
		"a\r\n\tb\u0085\u2028\u2029":       `"a\r\n\tb\u0085\u2028\u2029"`,
		"\x1b[2K\b\x00":                    `"\x1b[2K\b\x00"`,
		"é\u202e001\u2066":                 `"é\u202e001\u2066"`,
		"é\u200f100 900":                   `"é\u200f100 900"`,
		"a    b":                           `"a\x20\x20\x20\x20b"`,
		"a \u00a0\u3000\u2003b":            `"a\x20\u00a0\u3000\u2003b"`,
		"a   \u200d   \u2800   \u3164":     `"a   \u200d   \u2800   \u3164"`,
		"pay\u200bee\ufe0f":                `"pay\u200bee\ufe0f"`,
		"❤\ufe0f\ufe01\U000E0100":          "\"❤\ufe0f" + `\ufe01\U000e0100"`,
		"é\u200d\u200c\u200d":              "\"é\u200d" + `\u200c\u200d"`,
		"🏴" + tags("hi\x7f"):               `"🏴\U000e0068\U000e0069\U000e007f"`,
		"e" + strings.Repeat("\u0301", 12): `"e` + strings.Repeat(`\u0301`, 12) + `"`,
		"a\x9bb":                           "\"a\ufffdb\"",
	} {
		assert.Equal(t, want, words.Quote(text))
	}
}

func TestNoUnseenCharacterPassesOnItsOwn(t *testing.T) {
	for r := range unicode.MaxRune {
		unseen := unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp,
			unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
		if unseen && !unicode.Is(unicode.Prepended_Concatenation_Mark, r) {
			assert.NotContains(t, words.Quote("1"+string(r)+"2"), string(r), "%U", r)
		}
	}
}

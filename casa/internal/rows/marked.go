package rows

import (
	"regexp"
	"slices"
	"strings"
)

// In these patterns, \x00 is the mark that stands for the id, and \x60 is a backquote.
const (
	// labelPattern matches a label such as `status:`, `**Due date:**` or `"title":`.
	labelPattern = `["*]*[a-z][a-z_ ]{0,24}["*]* ?[:=]`
	// idPrefixPattern matches what can come before the name: the id and the punctuation around it.
	idPrefixPattern = `^[{| ]*(?:[(\[]?\x00[)\]]?[,;:|·•—–\- ]*)?`
	// quotedPattern matches text in quotation marks, in bold type, marked as code, or made a link.
	quotedPattern = `"[^"]+"|\*\*[^*]+\*\*|\x60[^\x60]+\x60|\[[^\]]+\]\([^)]*\)`
)

var (
	// nameLabel matches a row that starts with a label, up to the label of the name.
	nameLabel = lazyRegexp(idPrefixPattern + `(?:` + labelPattern + `.*?(?:[,;|·•\x00]|=\S+ )[)\]:—–\- ]*)??` +
		`["*]*(?:name|title|path)["*]* ?[:=]\** ?`)
	// valueEnd matches the next label, the id, or the end of the line.
	valueEnd = lazyRegexp(` ?[;|·•] ?` + labelPattern + `|[,;|·•—–\-(\[ ]*\x00| ?[;|}],?$|$`)
	// weakValueEnd matches the next label in a row that has only commas or spaces between its fields.
	weakValueEnd   = lazyRegexp(`, ?` + labelPattern + `| \w+=|$`)
	unlabeledField = lazyRegexp(`^(?: [|·•] |\PL+(?:` + statusWords + `)\b)`)
	idInCell       = lazyRegexp(` [(\[]?\x00.*`)

	quotedValue      = lazyRegexp(`^(` + quotedPattern + `)(?: ?(?:$|[,;|·•}(\x00])| \w+[:=])`)
	quotedFirstField = lazyRegexp(idPrefixPattern + `(?:(?:the )?([a-z]+):? )?(` + quotedPattern + `)(.*)`)
	quotedText       = lazyRegexp(`^(?:"(.+)"|\*\*(.+)\*\*|\x60(.+)\x60|\[(.+)\]\([^)]*\))$`)
)

// markedName returns the record's name if a table's column, a label such as "title:" or quotation marks show where it
// is, and otherwise "". A label marks only the start, so its value may include later fields that have no label. In
// that case, mayEndEarly matches the start of such a field.
func markedName(row line) (name string, mayEndEarly *regexp.Regexp) {
	column := slices.IndexFunc(row.header, func(header string) bool {
		return slices.Contains([]string{"name", "title", "path"}, unquote(header))
	})
	if values := cells(row.masked); column >= 0 && len(values) == len(row.header) {
		return idInCell().ReplaceAllString(values[column], ""), nil
	}

	if label := nameLabel().FindString(row.masked); label != "" {
		value := row.masked[len(label):]
		if quoted := quotedValue().FindStringSubmatch(value); quoted != nil {
			return quoted[1], nil
		}
		end := valueEnd().FindStringIndex(value)[0]
		if strings.HasPrefix(value[end:], ";") {
			return value[:end], nil
		}
		value = value[:end]
		// Where stronger punctuation separates the fields, a comma is part of the name, as in "Fridge, model: X".
		if strings.ContainsAny(row.masked, ";|·•") {
			return value, unlabeledField()
		}
		return value[:weakValueEnd().FindStringIndex(value)[0]], phraseEnd()
	}

	if match := quotedFirstField().FindStringSubmatch(row.masked); match != nil {
		wordBefore, quoted, rest := match[1], match[2], match[3] // as in `Task "Water" is open`
		isWholeField := (wordBefore == "" || recordWords[wordBefore]) && phraseEnd().MatchString(rest)
		if isWholeField && !slices.Contains(strings.Split(statusWords, "|"), unquote(quoted)) {
			return quoted, nil
		}
	}
	return "", nil
}

// unquote removes one pair of quotation marks, or Markdown's marks for bold type, code or a link.
func unquote(text string) string { return quotedText().ReplaceAllString(text, "$1$2$3$4") }

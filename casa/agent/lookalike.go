package agent

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// lookAlikes returns the names that a reader would take for written. It tries
// three comparisons, from the strictest down, and returns the matches of the first
// that has any: equal text, equal [appearance], and equal appearance in any case.
func lookAlikes(written string, names []string) []string {
	wanted := appearance(written)
	comparisons := []func(string) bool{
		func(name string) bool { return name == written },
		func(name string) bool { return appearance(name) == wanted },
		func(name string) bool { return strings.EqualFold(appearance(name), wanted) },
	}
	for _, matches := range comparisons {
		var found []string
		for _, name := range names {
			if matches(name) {
				found = append(found, name)
			}
		}
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

// appearance returns a name without the differences that a reader cannot see.
// Disks, phones and word processors differ in how they encode accents, in which
// spaces, quotation marks and dashes they use, and in the invisible marks that they add.
func appearance(name string) string {
	plain := strings.Map(func(r rune) rune {
		switch {
		case r <= unicode.MaxASCII:
			return r
		case unicode.In(r, unicode.Cf, unicode.Variation_Selector):
			return -1
		case unicode.Is(unicode.Dash, r):
			return '-'
		case strings.ContainsRune("‘’ʼ′", r):
			return '\''
		case strings.ContainsRune("“”", r):
			return '"'
		}
		return r
	}, name)
	return strings.Join(strings.Fields(norm.NFKC.String(plain)), " ")
}

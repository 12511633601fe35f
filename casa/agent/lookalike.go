package agent

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// lookAlikes returns the names that a reader would take for written: those
// that match it exactly if there are any, else apart from spelling that does
// not show, else apart from case as well.
func lookAlikes(written string, names []string) []string {
	looks := appearance(written)
	for _, same := range []func(string) bool{
		func(name string) bool { return name == written },
		func(name string) bool { return appearance(name) == looks },
		func(name string) bool { return strings.EqualFold(appearance(name), looks) },
	} {
		if found := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !same(name) }); len(found) > 0 {
			return found
		}
	}
	return nil
}

// appearance drops the differences that disks, phones and word processors put
// into a name: composed accents, kinds of space, quote and dash, and invisible marks.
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

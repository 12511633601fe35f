package rows

import (
	"regexp"
	"sync"
)

// lazyRegexp compiles a pattern on first use. Compiling all of them at startup would slow down every program that
// imports the SDK, including those that never read a list.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

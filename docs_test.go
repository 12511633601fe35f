package casago

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// read returns the files of the checkout that have that extension, by path.
func read(t *testing.T, ext string) map[string]string {
	files := map[string]string{}
	require.NoError(t, filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ext {
			return err
		}
		data, err := os.ReadFile(path)
		files[path] = string(data)
		return err
	}))
	return files
}

func squeeze(code string) string { return strings.Join(strings.Fields(code), " ") }

// A snippet is an excerpt of an Example or a program, which the tests compile and run.
func TestEverySnippetIsCompiledCode(t *testing.T) {
	var compiled strings.Builder
	for _, code := range read(t, ".go") {
		compiled.WriteString(squeeze(code))
	}
	snippets := 0
	for path, page := range read(t, ".md") {
		for _, match := range regexp.MustCompile("(?s)```go\r?\n(.*?)```").FindAllStringSubmatch(page, -1) {
			snippets++
			if !strings.Contains(compiled.String(), squeeze(match[1])) {
				t.Errorf("%s has a snippet that no Go file has:\n%s", path, match[1])
			}
		}
	}
	assert.Positive(t, snippets)
}

func TestEveryLinkLeadsToAFile(t *testing.T) {
	for path, page := range read(t, ".md") {
		// A generic call such as f[T](err) looks like a link.
		page = regexp.MustCompile("(?s)```.*?```").ReplaceAllString(page, "")
		for _, match := range regexp.MustCompile(`\]\(([\w./-]+)[#)]`).FindAllStringSubmatch(page, -1) {
			_, err := os.Stat(filepath.Join(filepath.Dir(path), match[1]))
			assert.NoError(t, err, path)
		}
	}
}

// Specgen writes the files that come from openapi.json and that oapi-codegen cannot write:
// the tool table, the aliases in package casa, and the tool reference.
//
// Its argument is the repository's root. It runs after oapi-codegen, whose
// output it reads for Go names and types.
package main

import (
	"bytes"
	"embed"
	"fmt"
	"go/format"
	"log"
	"os"
	"path/filepath"
	"strings"
	"text/template"
)

//go:embed *.tmpl
var templates embed.FS

var outputs = map[string]string{
	"table.tmpl":     "internal/spec/tools.gen.go",
	"aliases.tmpl":   "casa/types.gen.go",
	"reference.tmpl": "docs/tools.md",
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: specgen ROOT")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(root string) error {
	api, err := load(root)
	if err != nil {
		return err
	}
	funcs := template.FuncMap{"join": strings.Join, "lowerFirst": lowerFirst}
	all, err := template.New("").Funcs(funcs).ParseFS(templates, "*.tmpl")
	if err != nil {
		return err
	}
	for name, path := range outputs {
		var buf bytes.Buffer
		if err := all.ExecuteTemplate(&buf, name, api); err != nil {
			return err
		}
		out := buf.Bytes()
		if filepath.Ext(path) == ".go" {
			out, err = format.Source(out)
			if err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
		}
		if err := os.WriteFile(filepath.Join(root, path), out, 0o644); err != nil {
			return err
		}
	}
	return nil
}

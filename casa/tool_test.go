package casa_test

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// toolMethods returns the client's tool methods, by the tool's name without its underscores.
func toolMethods() map[string]reflect.Method {
	methods := map[string]reflect.Method{}
	for m := range reflect.TypeFor[*casa.Client]().Methods() {
		if m.Name != "Call" && m.Type.NumOut() == 2 && m.Type.Out(0) == reflect.TypeFor[*casa.Result]() {
			methods[strings.ToLower(m.Name)] = m
		}
	}
	return methods
}

func methodOf(t *testing.T, tool *spec.Tool) reflect.Method {
	t.Helper()
	m, ok := toolMethods()[strings.ReplaceAll(tool.Name, "_", "")]
	require.True(t, ok, "%s has no method", tool.Name)
	return m
}

// sample returns a value for every parameter.
func sample(tool *spec.Tool) spec.Args {
	args := spec.Args{}
	for _, p := range tool.Params {
		args[p.Name] = map[spec.Kind]any{
			spec.Text: "<é " + p.Name + ">", spec.Number: 1234567.89, spec.Integer: max(7, p.Min), spec.Boolean: false,
			spec.Date: "2026-02-28", spec.When: "2026-10-01T09:30:00-07:00",
		}[p.Kind]
	}
	return args
}

// invoke calls the tool's method with args decoded into its struct.
func invoke(t *testing.T, c *casa.Client, tool *spec.Tool, args spec.Args) (*casa.Result, error) {
	t.Helper()
	m := methodOf(t, tool)
	typed := reflect.New(m.Type.In(2))
	require.NoError(t, json.Unmarshal([]byte(toJSON(t, args)), typed.Interface()))
	in := []reflect.Value{reflect.ValueOf(c), reflect.ValueOf(t.Context()), typed.Elem()}
	if tool.NeedsFiles {
		in = append(in, reflect.ValueOf(attach(t, "a.txt", []byte("a"))))
	}
	out := m.Func.Call(in)
	err, _ := reflect.TypeAssert[error](out[1])
	return out[0].Interface().(*casa.Result), err
}

func toJSON(t *testing.T, v any) string {
	t.Helper()
	encoded, err := json.Marshal(v)
	require.NoError(t, err)
	return string(encoded)
}

func TestEveryMethodHasItsTool(t *testing.T) {
	methods := toolMethods()
	for _, tool := range spec.Tools {
		delete(methods, strings.ReplaceAll(tool.Name, "_", ""))
	}
	assert.Empty(t, methods)
}

func TestEveryMethod(t *testing.T) {
	for _, tool := range spec.Tools {
		t.Run(tool.Name, func(t *testing.T) {
			client, seen := recording(t, casa.WithHome("Default"))
			args := sample(tool)
			res, err := invoke(t, client, tool, args)
			require.NoError(t, err)
			assert.Equal(t, tool.Name, res.Tool)
			assert.Equal(t, tool.Name, seen.all()[0].Tool)
			assert.JSONEq(t, toJSON(t, args), string(seen.all()[0].Args), "every field arrives as given")

			for _, p := range tool.Params {
				if !p.Required && p.Unless == nil && !slices.Contains(tool.OneOf, p.Name) {
					delete(args, p.Name)
				}
			}
			require.NoError(t, errOf(invoke(t, client, tool, args)))
			require.NoError(t, errOf(client.Call(t.Context(), tool.Name, args)))
			if tool.TakesHome() {
				args["home"] = "Default"
			}
			for _, s := range seen.all()[1:] {
				assert.JSONEq(t, toJSON(t, args), string(s.Args), "unset fields are absent, and the home is filled in")
			}

			res, err = invoke(t, answering(t, 200, `{"ok":false,"result":"no"}`), tool, args)
			require.NoError(t, err)
			assert.False(t, res.OK)

			_, err = invoke(t, answering(t, 502, "bad gateway"), tool, args)
			assert.Equal(t, tool.Writes, as[*casa.CallError](t, err).OutcomeUnknown)
		})
	}
}

func TestEveryRequiredArgumentIsChecked(t *testing.T) {
	client, seen := recording(t)
	for _, tool := range spec.Tools {
		for _, p := range tool.Params {
			if !p.Required {
				continue
			}
			args := sample(tool)
			delete(args, p.Name)
			_, err := invoke(t, client, tool, args)
			require.ErrorIs(t, err, casa.ErrInvalid, "%s without %s", tool.Name, p.Name)
			require.ErrorContains(t, err, p.Name)
		}
	}
	assert.Empty(t, seen.all())
}

func TestMethodCommentsAgreeWithTheSpec(t *testing.T) {
	comments := map[string]string{}
	paths, err := filepath.Glob("*.go")
	require.NoError(t, err)
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		require.NoError(t, err)
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv != nil {
				comments[fn.Name.Name] = fn.Doc.Text()
			}
		}
	}
	for _, tool := range spec.Tools {
		comment := comments[methodOf(t, tool).Name]
		assert.Contains(t, comment, "runs "+tool.Name+":")
		assert.Contains(t, comment, "It needs the scope "+tool.Scope+".")
		assert.Contains(t, comment,
			map[bool]string{true: "asks a person for approval first", false: "runs it without approval"}[tool.CasaAsks])
	}
}

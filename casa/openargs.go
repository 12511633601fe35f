package casa

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"unicode/utf8"

	"github.com/casa-sdk/casa-go/internal/spec"
)

// openArgs encodes the args of [Client.Call], and fills in the default home.
func (k *call) openArgs(args any) (json.RawMessage, error) {
	if k.tool.Name == "" || !utf8.ValidString(k.tool.Name) {
		return nil, errors.New("tool must be a tool's name")
	}
	if err := checkEncodable("args", reflect.ValueOf(args), 0); err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(args)
	switch {
	case err != nil:
		return nil, fmt.Errorf("args: %w", err)
	case !utf8.Valid(encoded):
		return nil, errors.New("args is not valid UTF-8")
	case string(encoded) == "null":
		encoded = []byte("{}")
	case encoded[0] != '{':
		return nil, errors.New("args must encode as a JSON object: pass JSON text as a json.RawMessage")
	}
	if k.client.home == "" || !k.tool.TakesHome() {
		return encoded, nil
	}

	var fields map[string]json.RawMessage
	if err := json.Unmarshal(encoded, &fields); err != nil {
		return nil, fmt.Errorf("args: %w", err)
	}
	if home := string(fields["home"]); home != "" && home != `""` && home != "null" {
		return encoded, nil
	}
	fields["home"], _ = json.Marshal(k.client.home)
	return json.Marshal(fields)
}

// maxArgsDepth ends the walk of a value that refers to itself.
const maxArgsDepth = 1000

// checkEncodable names the first value in v that cannot be sent as it is: text
// that encoding/json would change without a word, or an impossible date.
func checkEncodable(name string, v reflect.Value, depth int) error {
	if depth > maxArgsDepth {
		return errors.New("args is nested too deeply, or refers to itself")
	}
	switch v.Kind() {
	case reflect.Invalid:
		return nil
	case reflect.Pointer, reflect.Interface:
		return checkEncodable(name, v.Elem(), depth+1)
	}
	switch value := withMethods(v).(type) {
	case encoding.TextMarshaler: // Date and When among them
		text, err := value.MarshalText()
		if err != nil {
			return fmt.Errorf("%s %w", name, err)
		}
		return checkText(name, string(text))
	case json.Marshaler:
		return nil // its bytes reach the encoded args unchanged, and are checked there
	}

	var err error
	inside := func(name string, item reflect.Value) bool {
		err = checkEncodable(name, item, depth+1)
		return err == nil
	}
	switch v.Kind() {
	case reflect.String:
		return checkText(name, v.String())
	case reflect.Slice, reflect.Array:
		if v.Type().Elem() == reflect.TypeFor[byte]() {
			return nil // sent as base64 or numbers
		}
		for i := range v.Len() {
			if !inside(name, v.Index(i)) {
				break
			}
		}
	case reflect.Map:
		for key, item := range v.Seq2() {
			if !inside(name, key) || !inside(fmt.Sprintf("%q", fmt.Sprint(key)), item) {
				break
			}
		}
	case reflect.Struct:
		for field, item := range v.Fields() {
			encoded := (field.IsExported() || field.Anonymous) && field.Tag.Get("json") != "-"
			if encoded && !inside(field.Name, item) {
				break
			}
		}
	}
	return err
}

// withMethods returns v with the methods that encoding/json would find on it, or nil.
func withMethods(v reflect.Value) any {
	switch {
	case !v.CanInterface():
		return nil
	case v.CanAddr():
		return v.Addr().Interface()
	}
	return v.Interface()
}

func checkText(name, text string) error {
	if problem := spec.TextProblem(text, 0); problem != "" {
		return fmt.Errorf("%s %s", name, problem)
	}
	return nil
}

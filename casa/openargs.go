package casa

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	fastjson "github.com/segmentio/encoding/json"

	"github.com/casa-sdk/casa-go/internal/spec"
)

// What bad UTF-8 and an impossible date leave in JSON. Good values can hold them too.
var traces = []string{`\ufffd`, "\ufffd", `"-0`}

// openArgs encodes the args of [Client.Call], and fills in the default home.
func (k *call) openArgs(args any) (json.RawMessage, error) {
	if k.tool.Name == "" || !utf8.ValidString(k.tool.Name) {
		return nil, errors.New("tool must be a tool's name")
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
	case slices.ContainsFunc(traces, func(trace string) bool { return bytes.Contains(encoded, []byte(trace)) }):
		if err := survivesEncoding("args", reflect.ValueOf(args)); err != nil {
			return nil, err
		}
	}
	if k.client.home == "" || !k.tool.TakesHome() {
		return encoded, nil
	}

	var fields map[string]json.RawMessage
	if err := fastjson.Unmarshal(encoded, &fields); err != nil {
		return nil, fmt.Errorf("args: %w", err)
	}
	if home := string(fields["home"]); home != "" && home != `""` && home != "null" {
		return encoded, nil
	}
	fields["home"], _ = json.Marshal(k.client.home)
	return json.Marshal(fields)
}

// survivesEncoding finds the values that encoding/json would change without a word.
func survivesEncoding(name string, v reflect.Value) error {
	if !v.IsValid() {
		return nil
	}
	if v.CanInterface() {
		switch value := v.Interface().(type) {
		case Date, When:
			if strings.HasPrefix(value.(day).String(), "-") {
				return fmt.Errorf("%s must be a real calendar date", name)
			}
			return nil
		case *Date, *When:
		case json.Marshaler:
			return nil
		}
	}
	var errs []error
	switch v.Kind() {
	case reflect.String:
		if problem := spec.TextProblem(v.String(), 0); problem != "" {
			return fmt.Errorf("%s %s", name, problem)
		}
	case reflect.Pointer, reflect.Interface:
		return survivesEncoding(name, v.Elem())
	case reflect.Slice, reflect.Array:
		for _, item := range v.Seq2() {
			errs = append(errs, survivesEncoding(name, item))
		}
	case reflect.Map:
		for key, item := range v.Seq2() {
			errs = append(errs, survivesEncoding(name, key), survivesEncoding(fmt.Sprintf("%q", key), item))
		}
	case reflect.Struct:
		for field, item := range v.Fields() {
			if (field.IsExported() || field.Anonymous) && field.Tag.Get("json") != "-" {
				errs = append(errs, survivesEncoding(field.Name, item))
			}
		}
	}
	return errors.Join(errs...)
}

package casa

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/casa-sdk/casa-go/internal/spec"
)

// checkTyped checks the args struct behind ptr, and fills in the default home.
func (k *call) checkTyped(ptr any) error {
	v := reflect.ValueOf(ptr).Elem()
	if k.client.home != "" && k.tool.TakesHome() {
		if home := v.FieldByName("Home"); home.IsZero() {
			home.SetString(k.client.home)
		}
	}
	values, tags := spec.Args{}, tagsOf(v.Type())
	for i := range v.NumField() {
		if field := v.Field(i); !tags[i].optional || !field.IsZero() {
			values[tags[i].name] = plain(field)
		}
	}
	return k.tool.Check(values, len(k.files))
}

type jsonTag struct {
	name     string
	optional bool
}

var tagCache sync.Map // of []jsonTag, by reflect.Type

func tagsOf(t reflect.Type) []jsonTag {
	if tags, ok := tagCache.Load(t); ok {
		return tags.([]jsonTag)
	}
	var tags []jsonTag
	for field := range t.Fields() {
		name, _, optional := strings.Cut(field.Tag.Get("json"), ",")
		tags = append(tags, jsonTag{name, optional})
	}
	tagCache.Store(t, tags)
	return tags
}

// day is what Date and When have in common.
type day interface {
	IsZero() bool
	String() string
}

// plain returns a field's value as package spec takes it.
func plain(field reflect.Value) any {
	switch v := reflect.Indirect(field); v.Kind() {
	case reflect.String:
		return v.String()
	case reflect.Bool:
		return v.Bool()
	case reflect.Int:
		return float64(v.Int())
	case reflect.Float64:
		return v.Float()
	case reflect.Struct:
		if d := v.Addr().Interface().(day); !d.IsZero() {
			return d.String()
		}
	}
	return nil
}

// openArgs encodes the args of [Client.Call], and fills in the default home.
func (k *call) openArgs(args any) (map[string]json.RawMessage, error) {
	if k.tool.Name == "" || !utf8.ValidString(k.tool.Name) {
		return nil, errors.New("tool must be a tool's name")
	}
	encoded, err := json.Marshal(args)
	if err != nil {
		return nil, fmt.Errorf("args: %w", err)
	}
	if !utf8.Valid(encoded) {
		return nil, errors.New("args is not valid UTF-8")
	}
	if err := survivesEncoding("args", reflect.ValueOf(args)); err != nil {
		return nil, err
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(encoded, &fields) != nil {
		return nil, errors.New("args must encode as a JSON object: pass JSON text as a json.RawMessage")
	}
	if fields == nil {
		fields = map[string]json.RawMessage{}
	}
	if home := string(fields["home"]); k.client.home != "" && k.tool.TakesHome() && (home == "" || home == `""` || home == "null") {
		fields["home"], err = json.Marshal(k.client.home)
	}
	return fields, err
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

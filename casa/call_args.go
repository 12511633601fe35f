package casa

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/casa-sdk/casa-go/internal/spec"
)

// MaxArgumentBytes is the limit on a call's arguments when they are encoded as JSON: 1 MiB.
// Attachments do not count, and nor does the escaping of characters that JSON allows as they are, such as "<".
// A call over the limit is [ErrInvalid], and is not sent.
const MaxArgumentBytes = 1 << 20

var errArgsTooLarge = fmt.Errorf("the arguments are larger than the limit of %d MiB: "+
	"shorten the text, or send it as an attachment", MaxArgumentBytes>>20)

// encodeTypedArgs checks the args struct behind ptr, fills in the default home, and returns the struct as JSON.
func (c *Client) encodeTypedArgs(tool *spec.Tool, ptr any, fileCount int) (json.RawMessage, error) {
	args := reflect.ValueOf(ptr).Elem()
	if c.home != "" && tool.TakesHome() {
		if home := args.FieldByName("Home"); home.IsZero() {
			home.SetString(c.home)
		}
	}
	values := spec.Args{}
	for i, tag := range tagsOf(args.Type()) {
		field := args.Field(i)
		// A required field is checked even at its zero value, because the struct sends that too.
		isUnset := field.IsZero() && (tag.optional || !tool.Param(tag.name).Required)
		if isUnset {
			continue
		}
		value := specValue(field)
		if text, ok := value.(string); ok && len(text) > MaxArgumentBytes {
			return nil, errArgsTooLarge // this saves the time of checking and encoding a huge text
		}
		values[tag.name] = value
	}
	if err := tool.Check(values, fileCount); err != nil {
		return nil, err
	}
	// A struct cannot tell a number that was forgotten from a zero that is meant.
	for i := range tool.Params {
		param := &tool.Params[i]
		if param.Required && values[param.Name] == 0.0 {
			return nil, fmt.Errorf("%s is required and was left at zero; Client.Call sends a true zero", param.Name)
		}
	}
	return encodeWithinLimit(ptr)
}

// optionalEscapes undoes the escapes that encoding/json adds for the sake of HTML and JavaScript.
// Its first pair skips an escaped backslash, which starts no escape.
var optionalEscapes = strings.NewReplacer(
	`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&", `\u2028`, "\u2028", `\u2029`, "\u2029",
)

func encodeWithinLimit(args any) (json.RawMessage, error) {
	encoded, err := json.Marshal(args)
	if err != nil {
		return nil, fmt.Errorf("args: %w", err)
	}
	if len(encoded) > MaxArgumentBytes && len(optionalEscapes.Replace(string(encoded))) > MaxArgumentBytes {
		return nil, errArgsTooLarge
	}
	return encoded, nil
}

// jsonTag is the parsed json tag of a field of an args struct.
type jsonTag struct {
	name     string
	optional bool // the field is left out of the JSON when it is zero
}

// tagCache maps a reflect.Type to its []jsonTag.
var tagCache sync.Map

// tagsOf returns the tag of each field of a struct type.
func tagsOf(structType reflect.Type) []jsonTag {
	if tags, ok := tagCache.Load(structType); ok {
		return tags.([]jsonTag)
	}
	var tags []jsonTag
	for field := range structType.Fields() {
		name, _, optional := strings.Cut(field.Tag.Get("json"), ",")
		tags = append(tags, jsonTag{name, optional})
	}
	tagCache.Store(structType, tags)
	return tags
}

// dateValue is what Date and When have in common.
type dateValue interface {
	IsZero() bool
	String() string
}

// specValue returns a field's value as package spec takes it.
func specValue(field reflect.Value) any {
	value := reflect.Indirect(field)
	switch value.Kind() {
	case reflect.String:
		return value.String()
	case reflect.Bool:
		return value.Bool()
	case reflect.Int:
		return float64(value.Int())
	case reflect.Float64:
		return value.Float()
	case reflect.Struct:
		date := value.Addr().Interface().(dateValue)
		if !date.IsZero() {
			return date.String()
		}
	}
	return nil
}

package toolcall

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/casa-sdk/casa-go/internal/spec"
)

// MaxArgumentBytes is the size of the largest arguments that a call may have.
const MaxArgumentBytes = 256 << 10

// DecodeArguments decodes the JSON object that a model wrote as a call's
// arguments, with its numbers as [json.Number].
//
// Some providers send the object inside a JSON string, which is accepted too.
// Empty input, an empty string and null all mean that there are no arguments,
// and give a nil map. The text of an error is meant for the model.
func DecodeArguments(raw json.RawMessage) (map[string]any, error) {
	if len(raw) > MaxArgumentBytes {
		return nil, fmt.Errorf("the arguments are larger than the limit of %d KiB", MaxArgumentBytes>>10)
	}
	object := unquote(bytes.TrimSpace(raw))
	if len(object) == 0 || string(object) == "null" {
		return nil, nil
	}
	return spec.Members(object)
}

// unquote returns the content of a JSON string. It returns any other input unchanged.
func unquote(raw []byte) []byte {
	if !bytes.HasPrefix(raw, []byte(`"`)) || !spec.Decodable(raw) {
		return raw
	}
	var content string
	if err := json.Unmarshal(raw, &content); err != nil {
		return raw
	}
	return bytes.TrimSpace([]byte(content))
}

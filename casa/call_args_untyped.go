package casa

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"unicode/utf8"

	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// encodeUntypedArgs encodes the args of [Client.Call], and fills in the default home. The args may have any type, and
// are not checked against the tool's schema.
func (c *Client) encodeUntypedArgs(tool *spec.Tool, args any) (json.RawMessage, error) {
	if tool.Name == "" || !utf8.ValidString(tool.Name) {
		return nil, errors.New("tool must be a tool's name")
	}
	encoded, err := encodeWithinLimit(args)
	switch {
	case err != nil:
		return nil, err
	case !utf8.Valid(encoded):
		return nil, errors.New("args is not valid UTF-8")
	case string(encoded) == "null":
		encoded = []byte("{}")
	case encoded[0] != '{':
		return nil, errors.New("args must encode as a JSON object: pass JSON text as a json.RawMessage")
	}
	// A json.RawMessage is passed on as it is, so encoding cannot have replaced anything in it.
	if _, isRaw := args.(json.RawMessage); !isRaw {
		if text := findReplacedText(encoded); text != "" {
			excerpt := transport.Excerpt(c.transport.Key.Text(text))
			return nil, fmt.Errorf("args has text that is not valid UTF-8: %s", excerpt)
		}
	}
	if c.home == "" || !tool.TakesHome() {
		return encoded, nil
	}
	return withDefaultHome(encoded, c.home)
}

// withDefaultHome adds home to a JSON object, unless the object names a home already.
func withDefaultHome(encoded json.RawMessage, home string) (json.RawMessage, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(encoded, &fields); err != nil {
		return nil, fmt.Errorf("args: %w", err)
	}
	given := string(fields["home"])
	namesHome := given != "" && given != `""` && given != "null"
	if namesHome {
		return encoded, nil
	}
	fields["home"], _ = json.Marshal(home)
	return json.Marshal(fields)
}

// findReplacedText returns the start of a string in which encoding/json has replaced invalid
// UTF-8, or "" if there is none. The encoder writes an invalid byte as the escape \ufffd, and
// a real U+FFFD character as itself, so the two can be told apart.
func findReplacedText(encoded []byte) string {
	// The replacement is found by encoding an invalid byte, because it depends on the build. With
	// GOEXPERIMENT=jsonv2, an invalid byte and a real U+FFFD are encoded alike, so both are rejected.
	quoted, _ := json.Marshal("\xff")
	replacement := bytes.Trim(quoted, `"`)
	if !bytes.Contains(encoded, replacement) {
		return ""
	}
	// A text that contains the six characters \ufffd is encoded with a doubled backslash, and must not match.
	// The second alternative is for a field with the ",string" option. Such a field is encoded
	// twice, so it starts with \" and even a replacement in it has a doubled backslash.
	const characters = `(?:[^"\\]|\\.)*?`
	pattern := `(?:"` + characters + `|"\\"` + characters + `\\)` + regexp.QuoteMeta(string(replacement))
	return string(regexp.MustCompile(pattern).Find(encoded))
}

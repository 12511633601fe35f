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

// encodeOpenArgs encodes the args of [Client.Call], and fills in the default home.
func (c *Client) encodeOpenArgs(tool *spec.Tool, args any) (json.RawMessage, error) {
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
	if _, verbatim := args.(json.RawMessage); !verbatim {
		if text := replacedText(encoded); text != "" {
			return nil, fmt.Errorf("args has text that is not valid UTF-8: %s", transport.Excerpt(c.transport.Key.Text(text)))
		}
	}
	if c.home == "" || !tool.TakesHome() {
		return encoded, nil
	}

	var fields map[string]json.RawMessage
	if err := json.Unmarshal(encoded, &fields); err != nil {
		return nil, fmt.Errorf("args: %w", err)
	}
	if home := string(fields["home"]); home != "" && home != `""` && home != "null" {
		return encoded, nil
	}
	fields["home"], _ = json.Marshal(c.home)
	return json.Marshal(fields)
}

// replacedText returns the start of a string in which encoding/json has changed
// invalid UTF-8, or "". It writes such a byte as \ufffd, and a true U+FFFD as itself.
func replacedText(encoded []byte) string {
	// Asked and not assumed: GOEXPERIMENT=jsonv2 writes both alike, and then both are refused.
	quoted, _ := json.Marshal("\xff")
	replacement := bytes.Trim(quoted, `"`)
	if !bytes.Contains(encoded, replacement) {
		return ""
	}
	// Text that only spells the escape has its backslash doubled. So has a field
	// with the ",string" option, which is encoded twice, and starts with \".
	const characters = `(?:[^"\\]|\\.)*?`
	pattern := `(?:"` + characters + `|"\\"` + characters + `\\)` + regexp.QuoteMeta(string(replacement))
	return string(regexp.MustCompile(pattern).Find(encoded))
}

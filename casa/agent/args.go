package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	fastjson "github.com/segmentio/encoding/json"

	"github.com/casa-sdk/casa-go/internal/spec"
)

const filesArg = "files"

// parse reads arguments as a model wrote them. Its error lists every problem, so that one more try can mend them all.
func (o offer) parse(raw json.RawMessage) (args spec.Args, files []string, err error) {
	fields, err := members(raw)
	if err != nil {
		return nil, nil, err
	}
	args = make(spec.Args, len(fields)+1)
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value, p := fields[name], o.Param(name)
		switch {
		case p == nil && (name != filesArg || !o.takesFiles):
			problems = append(problems, o.unknown(name))
		case value == nil, name == "home" && value == "":
		case p == nil:
			if files, err = fileNames(value); err != nil {
				problems = append(problems, err)
			}
		default:
			args[name] = convert(p, value)
		}
	}
	return args, files, errors.Join(append(problems, o.Check(args, len(files)), o.CheckListed(args))...)
}

var (
	errNotObject = errors.New("the arguments must be one JSON object")
	// An escaped backslash, a surrogate pair, or half of one.
	escapes = regexp.MustCompile(`(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|\\ud[89a-f]..`)
)

// decodable reports whether decoding would keep every character, and replace none.
func decodable(raw []byte) bool {
	isHalf := func(escape []byte) bool { return len(escape) == len(`\ud83d`) }
	return utf8.Valid(raw) && (!bytes.Contains(raw, []byte(`\u`)) || !slices.ContainsFunc(escapes.FindAll(raw, -1), isHalf))
}

// members decodes a JSON object, which may itself have been encoded as a string.
func members(raw json.RawMessage) (map[string]any, error) {
	if !decodable(raw) {
		return nil, errors.New("the arguments are not valid UTF-8, or hold half of a surrogate pair")
	}
	raw = bytes.TrimSpace(raw)
	if inner := ""; bytes.HasPrefix(raw, []byte(`"`)) && json.Unmarshal(raw, &inner) == nil {
		return members([]byte(inner))
	}
	if len(raw) == 0 || string(raw) == "null" {
		return nil, nil
	}
	if raw[0] != '{' || !json.Valid(raw) {
		return nil, errNotObject
	}

	var fields map[string]any
	if _, err := fastjson.Parse(raw, &fields, fastjson.UseNumber); err != nil {
		return nil, errNotObject
	}

	// Decoding drops the first of two values for a name without a word.
	seen := make(map[string]bool, len(fields))
	for tokens := fastjson.NewTokenizer(raw); tokens.Next(); {
		if !tokens.IsKey || tokens.Depth != 1 {
			continue
		}
		name := string(tokens.String())
		if seen[name] {
			return nil, fmt.Errorf("%q is given twice", name)
		}
		seen[name] = true
	}
	return fields, nil
}

// convert returns value in the parameter's type if it can mean only one thing.
// Anything else it leaves as it is, for the check to name.
func convert(p *spec.Param, value any) any {
	var text string
	switch v := value.(type) {
	case json.Number:
		text = v.String()
	case string:
		text = strings.TrimSpace(v)
	default:
		return value
	}
	switch p.Kind {
	case spec.Number, spec.Integer:
		if n, ok := exactNumber(text); ok {
			return n
		}
	case spec.Boolean:
		switch strings.ToLower(text) {
		case "true", "yes", "1":
			return true
		case "false", "no", "0":
			return false
		}
	case spec.Text:
		if i := slices.IndexFunc(p.Enum, func(listed string) bool { return strings.EqualFold(listed, text) }); i >= 0 {
			return p.Enum[i]
		}
		if digits, ok := value.(json.Number); ok {
			return digits.String()
		}
	case spec.Date, spec.When:
		return text
	}
	return value
}

var decimal = regexp.MustCompile(`^[-+]?\d{1,30}(\.\d{1,30})?([eE][-+]?\d{1,2})?$`)

// exactNumber refuses a number that would be sent with another value.
func exactNumber(text string) (float64, bool) {
	n, err := strconv.ParseFloat(text, 64)
	sent := strconv.FormatFloat(n, 'f', -1, 64)
	if err != nil || sent == text || !decimal.MatchString(text) {
		return n, sent == text
	}
	a, _ := new(big.Rat).SetString(text)
	b, _ := new(big.Rat).SetString(sent)
	return n, a.Cmp(b) == 0
}

func fileNames(value any) (names []string, err error) {
	list, ok := value.([]any)
	if !ok {
		list = []any{value}
	}
	for _, item := range list {
		name, ok := item.(string)
		if !ok {
			return nil, errors.New("files must be a list of file names")
		}
		names = append(names, name)
	}
	return names, nil
}

// unknown points from a field that the tool lacks to the one most like it.
func (o offer) unknown(name string) error {
	if name == filesArg {
		return fmt.Errorf("%s cannot attach files here", o.Name)
	}
	var valid []string
	for _, p := range o.Params {
		valid = append(valid, p.Name)
	}
	if o.takesFiles {
		valid = append(valid, filesArg)
	}
	hint, best := "", 0
	for _, candidate := range valid {
		score := 0
		for word := range strings.SplitSeq(candidate, "_") {
			if len(word) > 2 && strings.Contains(strings.ToLower(name), word) {
				score += len(word)
			}
		}
		if score > best {
			hint, best = fmt.Sprintf(" (did you mean %s?)", candidate), score
		}
	}
	return fmt.Errorf("%.60q is not an argument%s: %s takes [%s]", name, hint, o.Name, strings.Join(valid, ", "))
}

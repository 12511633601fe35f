package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/toolcall"
)

// exactDigits is how many significant digits always survive decoding into a float64.
const exactDigits = 15

// SchemaMap returns InputSchema decoded, for a library that wants a map. The caller may change the map.
func (t Tool) SchemaMap() map[string]any { return toolcall.SchemaMap(t.InputSchema) }

// CallDecoded is like [Toolset.Call], for a library that has already decoded
// the model's arguments, usually into a map[string]any.
//
// A float64 does not keep a number as it was written: a long policy number loses its last digits, and an appliance's
// model number 2.10 becomes 2.1. So a call is not sent if it has a float64 for a text argument, or one with more than
// 15 digits. The model is told to put the number in quotes. Use Call if you still have the model's JSON.
func (ts *Toolset) CallDecoded(ctx context.Context, name string, args any) (Output, error) {
	raw, err := json.Marshal(args)
	fields, isObject := args.(map[string]any)
	if err == nil && isObject && ts.offers(name) {
		err = checkDecodedNumbers(toolNamed(name), fields)
	}
	if err == nil {
		return ts.Call(ctx, name, raw)
	}
	event := Event{Action: ActionCall, Tool: name, Args: raw}
	return ts.perform(ctx, event, func(context.Context, *Event) Output {
		return unsent(invalid(err))
	})
}

// checkDecodedNumbers returns an error that names each argument that decoding into a float64 may have changed.
func checkDecodedNumbers(tool *spec.Tool, fields map[string]any) error {
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		number, isFloat := fields[name].(float64)
		param := tool.Param(name)
		// Call has its own rules for an unknown name, and for 0, which models write as a placeholder.
		if !isFloat || param == nil || number == 0 {
			continue
		}
		if param.Kind == spec.Text || !survivesDecoding(number) {
			problems = append(problems,
				fmt.Errorf("%s came as a number, and may have lost digits on its way: write it in quotes", name))
		}
	}
	return errors.Join(problems...)
}

// survivesDecoding reports whether number has at most [exactDigits] digits.
func survivesDecoding(number float64) bool {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'g', exactDigits, 64), 64)
	return rounded == number && math.Abs(number) < math.Pow10(exactDigits)
}

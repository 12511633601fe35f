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
)

// exactDigits is how many significant digits always survive decoding into a float64.
const exactDigits = 15

// SchemaMap returns InputSchema decoded, for a library that wants a map. The map is the caller's own.
func (t Tool) SchemaMap() (schema map[string]any) {
	_ = json.Unmarshal(t.InputSchema, &schema) // the toolset encoded it
	return schema
}

// CallDecoded is [Toolset.Call] for a library that has already decoded the
// model's arguments, as a rule into a map[string]any.
//
// A float64 does not keep a number as it was written: a long policy number
// loses its last digits, and model 2.10 becomes 2.1. So a float64 that is given
// for a text, or that has more than 15 digits, is not sent, and the model is
// told to put it in quotes. Use Call if you still have the model's JSON.
func (ts *Toolset) CallDecoded(ctx context.Context, name string, args any) (Output, error) {
	raw, err := json.Marshal(args)
	if fields, ok := args.(map[string]any); ok && err == nil && ts.offers(name) {
		err = roundedNumbers(toolNamed(name), fields)
	}
	if err == nil {
		return ts.Call(ctx, name, raw)
	}
	return ts.perform(ctx, Event{Action: ActionCall, Tool: name, Args: raw}, func(context.Context, *Event) Output {
		return unsent(invalid(err))
	})
}

// roundedNumbers lists the arguments that decoding may have changed.
func roundedNumbers(tool *spec.Tool, fields map[string]any) error {
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		n, isFloat := fields[name].(float64)
		p := tool.Param(name)
		// Call knows best what to do with an unknown name, and with the filler 0.
		if isFloat && p != nil && n != 0 && (p.Kind == spec.Text || !survivesDecoding(n)) {
			problems = append(problems, fmt.Errorf("%s came as a number, and may have lost digits on its way: write it in quotes", name))
		}
	}
	return errors.Join(problems...)
}

func survivesDecoding(n float64) bool {
	short, _ := strconv.ParseFloat(strconv.FormatFloat(n, 'g', exactDigits, 64), 64)
	return short == n && math.Abs(n) < math.Pow10(exactDigits)
}

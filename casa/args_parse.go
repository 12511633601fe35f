package casa

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// ParseArgs turns a spreadsheet's row into the arguments of a tool, such as
// [CreateInventoryItemArgs]. The row maps each column's header to its cell.
//
// A header is an argument's name or its label, in any case and with any spacing
// or punctuation: "Purchase price", "purchase_price" and "PurchasePrice" are the
// same. A value in an unknown column is an error, so that none is lost silently:
// delete the columns that you do not want from the row. Two columns for one
// argument must not disagree.
//
// An empty cell leaves its argument unset. So does a spreadsheet's empty date,
// 1899-12-30, and a word such as "N/A" in a column that is not free text.
//
// A cell is accepted in any common form that has only one meaning, such as
// "$1,299.99", "1.299,99", "14 March 2026", "Yes" or "Living room". A cell with
// two meanings, such as "03/04/2026" or "250.000", is refused. So is a time of
// day without a UTC offset, for which there is [ParseArgsInLocation]. Text is
// kept exactly as it is.
//
// The error matches [ErrInvalid], and lists all the problems of the row,
// including any required argument that is missing.
func ParseArgs[Args any](row map[string]string) (Args, error) {
	return ParseArgsInLocation[Args](row, nil)
}

// ParseArgsInLocation is like [ParseArgs], but takes a time of day that has no UTC offset to be in loc.
// It refuses a time that is skipped or repeated there when the clocks change.
func ParseArgsInLocation[Args any](row map[string]string, loc *time.Location) (Args, error) {
	var args Args
	if err := parseRow(row, loc, &args); err != nil {
		var none Args
		return none, fmt.Errorf("casa: %w", transport.Invalid("%w", err))
	}
	return args, nil
}

// parseRow fills the struct that args points to.
func parseRow(row map[string]string, loc *time.Location, args any) error {
	argsType := reflect.TypeOf(args).Elem()
	tool := toolWithArgs(argsType)
	if tool == nil {
		return fmt.Errorf("%v is not the arguments of a tool, such as casa.CreateTaskArgs", argsType)
	}
	values, err := tool.ReadRow(row, loc)
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(values)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, args)
}

// toolWithArgs returns the tool whose arguments have that type, or nil.
// The generator names the type after the tool, so create_task has CreateTaskArgs.
func toolWithArgs(argsType reflect.Type) *spec.Tool {
	name, isArgs := strings.CutSuffix(argsType.Name(), "Args")
	isGenerated := argsType.PkgPath() == reflect.TypeFor[CreateTaskArgs]().PkgPath()
	if !isArgs || !isGenerated {
		return nil
	}
	for _, tool := range spec.Tools {
		if strings.EqualFold(strings.ReplaceAll(tool.Name, "_", ""), name) {
			return tool
		}
	}
	return nil
}

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/casa-sdk/casa-go/casa"
)

// fields holds a record's checked arguments by their names in the API, as encoding/json decodes them.
type fields = map[string]any

// kind says how the entries of one sort become records.
type kind struct {
	tool        string
	parentField string // the argument that takes the id of the parent's record, if it has one

	parse  func(members []node) (fields, error)
	ensure func(context.Context, *casa.Client, step, ...casa.CallOption) (*casa.Result, error)
	adopt  func(ctx context.Context, client *casa.Client, key, recordID string, files ...casa.Attachment) error
}

var kinds = map[string]kind{
	"floor":     kindOf[casa.CreateFloorArgs]("create_floor", ""),
	"room":      kindOf[casa.CreateRoomArgs]("create_room", "floor_id"),
	"appliance": kindOf[casa.CreateInventoryItemArgs]("create_inventory_item", ""),
	"warranty":  kindOf[casa.CreateWarrantyArgs]("create_warranty", "item_id"),
	"receipt":   {tool: "attach_file"},
}

func kindOf[Args casa.RecordArgs](tool, parentField string) kind {
	return kind{tool: tool, parentField: parentField, parse: parse[Args], ensure: ensure[Args], adopt: adopt[Args]}
}

// parse reads the members of an entry as if they were a spreadsheet's row.
func parse[Args casa.RecordArgs](members []node) (fields, error) {
	row := map[string]string{}
	for _, member := range members {
		cell, err := cellOf[Args](member)
		if err != nil {
			return nil, fmt.Errorf("%q %w", member.name, err)
		}
		row[member.name] = cell
	}
	args, err := casa.ParseArgs[Args](row)
	if err != nil {
		return nil, err
	}
	return convert[fields](args)
}

// cellOf returns a member's value as the text of a cell.
func cellOf[Args any](member node) (string, error) {
	literal := string(member.raw)
	isNumber := strings.ContainsAny(literal[:1], "-0123456789")
	hasDecimals := isNumber && strings.Contains(literal, ".") && !strings.ContainsAny(literal, "eE")
	isBoolean := literal == "true" || literal == "false"
	switch {
	case hasDecimals && fits[Args](member):
		// In a cell, 1.125 could be in thousands. In JSON it cannot, and more decimals say so.
		return literal + "000", nil
	case isNumber, isBoolean && fits[Args](member):
		return literal, nil
	}
	return member.text()
}

// fits reports whether Args has a field with the member's name and of its JSON type.
func fits[Args any](member node) bool {
	object, _ := json.Marshal(map[string]json.RawMessage{member.name: member.raw}) // The raw value is valid JSON.
	decoder := json.NewDecoder(bytes.NewReader(object))
	decoder.DisallowUnknownFields()
	return decoder.Decode(new(Args)) == nil
}

func ensure[Args casa.RecordArgs](
	ctx context.Context, client *casa.Client, s step, opts ...casa.CallOption,
) (*casa.Result, error) {
	args, err := convert[Args](s.args)
	if err != nil {
		return nil, err
	}
	opts = append(opts, casa.WithAttachments(s.files...), casa.WithLowPriority())
	return casa.Ensure(ctx, client, keyPrefix+s.key, args, opts...)
}

// adopt gives no values, because those of the record are unknown. The next ensure sends them all.
func adopt[Args casa.RecordArgs](
	ctx context.Context, client *casa.Client, key, recordID string, files ...casa.Attachment,
) error {
	var unknown Args
	return casa.Adopt(ctx, client, keyPrefix+key, recordID, unknown, files...)
}

// convert turns typed arguments into [fields], or back.
func convert[To any](from any) (To, error) {
	var to To
	encoded, err := json.Marshal(from)
	if err != nil {
		return to, err
	}
	err = json.Unmarshal(encoded, &to)
	return to, err
}

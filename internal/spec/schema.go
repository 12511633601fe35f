package spec

import "strings"

// Schema is JSON Schema in the plain subset that every model provider takes.
type Schema struct {
	Type        string             `json:"type"`
	Description string             `json:"description,omitzero"`
	Enum        []string           `json:"enum,omitzero"`
	Minimum     float64            `json:"minimum,omitzero"`
	Maximum     float64            `json:"maximum,omitzero"`
	MaxLength   int                `json:"maxLength,omitzero"`
	Items       *Schema            `json:"items,omitzero"`
	Properties  map[string]*Schema `json:"properties,omitzero"`
	Required    []string           `json:"required,omitzero"`
}

// Schema returns a new schema of the tool's arguments.
func (t *Tool) Schema() *Schema {
	schema := &Schema{Type: "object", Properties: make(map[string]*Schema, len(t.Params))}
	for _, p := range t.Params {
		property := &Schema{
			Type: p.Kind.JSONType(), Description: p.Description, Enum: p.Enum,
			Minimum: p.Min, Maximum: p.Max, MaxLength: p.MaxLength,
		}
		// The format goes in the description, because Gemini refuses "format": "date".
		switch p.Kind {
		case Date:
			property.Description = withFormat(p.Description, "YYYY-MM-DD")
		case When:
			property.Description = withFormat(p.Description, "ISO date, or date and time")
		}
		schema.Properties[p.Name] = property
		if p.Required {
			schema.Required = append(schema.Required, p.Name)
		}
	}
	return schema
}

func withFormat(sentence, format string) string {
	return strings.TrimSuffix(sentence, ".") + " (" + format + ")."
}

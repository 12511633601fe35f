// Package spec holds the contents of openapi.json as Go values: the table of tools and
// their limits. It is also the one place where a tool's arguments are checked.
package spec

// Kind is the shape of a parameter's value.
type Kind int

// These are the kinds. Text, Date and When are JSON strings.
const (
	Text Kind = iota
	Number
	Integer
	Boolean
	Date
	When
)

// JSONType returns the JSON Schema type of the kind.
func (k Kind) JSONType() string {
	switch k {
	case Number:
		return "number"
	case Integer:
		return "integer"
	case Boolean:
		return "boolean"
	default:
		return "string"
	}
}

// Tool describes one operation that takes named arguments.
type Tool struct {
	Name        string
	Title       string // for a person: "Add a task"
	Description string
	Scope       string   // the scope that a key needs
	Module      string   // the part of the Casa app; empty if Casa's guide names none
	Capability  string   // the permission that the account needs in Module: view, create or edit
	Record      string   // the kind of record that it reads or writes
	IDParam     string   // for an update, the parameter with the id of the record to change
	ShowsIDs    []string // the kinds of record whose ids appear in its answer
	OneOf       []string // parameters of which a call needs at least one
	Writes      bool
	SpendsAI    bool // it spends the account's AI budget
	CasaAsks    bool // the assistant inside Casa asks a person first
	Confirm     bool // a toolset asks first: because Casa does, or because the spec says askFirst
	TakesFiles  bool // Casa stores the files that come with it
	NeedsFiles  bool // a call needs at least one file
	Physical    bool // it turns real water on or off
	StopsWater  bool
	Params      []Param
}

// Param describes one argument.
type Param struct {
	Name            string
	Label           string // for a person: "Due date"
	Kind            Kind
	Description     string
	Required        bool
	Unless          *Condition // if set, the argument is required unless this condition holds
	Enum            []string
	Min, Max        float64 // zero means no limit
	MaxLength       int
	RefersTo        string // the kind of record whose id it holds
	RefersToBy      string // if that kind varies, the parameter that gives it
	Money           bool   // it is in dollars
	DefaultsToToday bool   // Casa takes today's date if it is unset
	Clearable       bool   // it is optional free text, which an update can erase
	Widest          string // for a list's filter, the value that lists every record
}

// Condition holds when the argument Param has the value Is.
type Condition struct{ Param, Is string }

var byName = func() map[string]*Tool {
	tools := make(map[string]*Tool, len(Tools))
	for _, tool := range Tools {
		tools[tool.Name] = tool
	}
	return tools
}()

// Lookup returns the entry of [Tools] with that name, or nil.
func Lookup(name string) *Tool { return byName[name] }

// Param returns the parameter with that name, or nil.
func (t *Tool) Param(name string) *Param {
	for i := range t.Params {
		if t.Params[i].Name == name {
			return &t.Params[i]
		}
	}
	return nil
}

// TakesHome reports whether the tool has a home argument.
func (t *Tool) TakesHome() bool { return t.Param("home") != nil }

// Creates reports whether the tool makes a record from its arguments.
func (t *Tool) Creates() bool { return t.Capability == "create" && !t.NeedsFiles }

// Updates reports whether the tool changes the fields of the record that IDParam names.
func (t *Tool) Updates() bool { return t.IDParam != "" }

// MakesRecord reports whether the tool's answer names something new: a record, or a file that it has stored.
func (t *Tool) MakesRecord() bool { return t.Capability == "create" }

// StartsWater reports whether the tool turns water on.
func (t *Tool) StartsWater() bool { return t.Physical && !t.StopsWater }

// Adds reports whether running the tool twice would leave two of something.
func (t *Tool) Adds() bool { return t.Writes && !t.Updates() && !t.Physical }

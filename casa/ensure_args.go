package casa

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/casa-sdk/casa-go/casa/internal/content"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// RecordArgs is the arguments of any create tool whose records can be updated.
type RecordArgs interface {
	CreateInventoryItemArgs | CreateServiceArgs | CreateContactArgs | CreateNoteArgs | CreateExpenseArgs |
		CreateMortgageArgs | CreateWarrantyArgs | CreateTaskArgs | CreateCalendarEventArgs | CreateFloorArgs |
		CreateRoomArgs | CreateMaintenancePlanArgs | CreateInsurancePolicyArgs | CreateFolderArgs
}

// wantedRecord is what a caller wants the record with a key to hold.
type wantedRecord struct {
	client         *Client
	key            ledger.Key
	create, update *spec.Tool
	args           any // a pointer to the caller's struct
	opts           []CallOption

	// The method encode sets these. The files in options are in the order of want.Files.
	options
	want *content.Content
	// leavesHomeOpen says that the arguments are partial and name no home. The client's default home then
	// applies to a create, but says nothing about a record that exists.
	leavesHomeOpen bool
}

func newRecord[Args RecordArgs](c *Client, key string, args *Args, opts []CallOption) *wantedRecord {
	create := createTool[Args]()
	return &wantedRecord{
		client: c, key: ledger.UserKey(key), create: create, update: spec.UpdaterOf(create), args: args, opts: opts,
	}
}

// createTool finds the tool by the type's name, which is generated from the tool's.
func createTool[Args RecordArgs]() *spec.Tool {
	typeName := reflect.TypeFor[Args]().Name()
	i := slices.IndexFunc(spec.Tools, func(tool *spec.Tool) bool {
		return tool.Creates() && strings.EqualFold(strings.ReplaceAll(tool.Name, "_", "")+"Args", typeName)
	})
	return spec.Tools[i]
}

// encode checks the key, the arguments and the options, and hashes the files.
func (r *wantedRecord) encode(ctx context.Context) error {
	if err := r.client.checkKey(r.key.Name); err != nil {
		return err
	}
	cl := r.client.newToolCall(ctx, r.create, r.opts)
	r.options = cl.options

	checkedAs := r.create
	if r.keepUnset {
		// An update may leave required fields out. If the record has to be created, that call checks for them.
		checkedAs = withNothingRequired(r.create)
		r.leavesHomeOpen = r.create.TakesHome() && reflect.ValueOf(r.args).Elem().FieldByName("Home").IsZero()
	}
	var err error
	cl.request.Args, err = r.client.encodeTypedArgs(checkedAs, r.args, len(r.files))
	if err != nil {
		return transport.Invalid("%w", err)
	}
	if err := r.checkOptions(); err != nil {
		return err
	}
	r.want, err = cl.content()
	if err != nil {
		return err
	}
	for _, param := range r.create.Params {
		if param.Required && r.want.Values[param.Name] == 0.0 {
			delete(r.want.Values, param.Name) // a struct encodes a required number even when it was left out
		}
	}
	return nil
}

// statedHome returns the home that the caller says an existing record is in, or "".
func (r *wantedRecord) statedHome() string {
	if r.leavesHomeOpen {
		return ""
	}
	return r.want.Home
}

func (r *wantedRecord) checkOptions() error {
	switch {
	case r.idempotencyKey != nil:
		return transport.Invalid("Ensure has its own key, and takes no WithIdempotencyKey")
	case r.paused && !r.canPause():
		return transport.Invalid("WithPaused is only for a maintenance plan")
	case len(r.files) > 0 && !r.create.TakesFiles:
		return transport.Invalid("files: Casa's guide shows no way to keep files with a %s, so none are sent",
			r.create.Record)
	}
	// A bad file must be found now, and not after the first write.
	for _, file := range r.files {
		if _, _, err := file.aroundData(); err != nil {
			return err
		}
	}
	return nil
}

func withNothingRequired(tool *spec.Tool) *spec.Tool {
	lenient := *tool
	lenient.Params = slices.Clone(tool.Params)
	for i := range lenient.Params {
		lenient.Params[i].Required = false
	}
	return &lenient
}

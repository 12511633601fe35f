package casa_test

import (
	"encoding/json"
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/internal/spec"
)

func ensureAs[Args casa.RecordArgs](f *fleet, key string, fields spec.Args) (*casa.Result, error) {
	var args Args
	require.NoError(f.t, json.Unmarshal([]byte(toJSON(f.t, fields)), &args))
	var files []casa.Attachment
	if spec.Lookup(key).TakesFiles {
		files = append(files, textFile(f.t, "a.txt", toJSON(f.t, fields)))
	}
	return casa.Ensure(f.t.Context(), f.replica(), key, args, casa.WithAttachments(files...))
}

// nthValue returns a valid value of p, which differs for n of 0 and 1.
func nthValue(p spec.Param, n int) any {
	switch {
	case p.Enum != nil:
		return p.Enum[n]
	case p.Kind == spec.Boolean:
		return n == 1
	case p.Kind == spec.Number || p.Kind == spec.Integer:
		return float64(2 + n)
	case p.Kind == spec.Date || p.Kind == spec.When:
		return []string{"2026-05-01", "2026-05-02"}[n]
	}
	return []string{"first", "second"}[n]
}

func TestEnsureChangesEveryFieldOfEveryKind(t *testing.T) {
	kinds := map[string]func(*fleet, string, spec.Args) (*casa.Result, error){
		"create_inventory_item":   ensureAs[casa.CreateInventoryItemArgs],
		"create_service":          ensureAs[casa.CreateServiceArgs],
		"create_contact":          ensureAs[casa.CreateContactArgs],
		"create_note":             ensureAs[casa.CreateNoteArgs],
		"create_expense":          ensureAs[casa.CreateExpenseArgs],
		"create_mortgage":         ensureAs[casa.CreateMortgageArgs],
		"create_warranty":         ensureAs[casa.CreateWarrantyArgs],
		"create_task":             ensureAs[casa.CreateTaskArgs],
		"create_calendar_event":   ensureAs[casa.CreateCalendarEventArgs],
		"create_floor":            ensureAs[casa.CreateFloorArgs],
		"create_room":             ensureAs[casa.CreateRoomArgs],
		"create_maintenance_plan": ensureAs[casa.CreateMaintenancePlanArgs],
		"create_insurance_policy": ensureAs[casa.CreateInsurancePolicyArgs],
		"create_folder":           ensureAs[casa.CreateFolderArgs],
	}
	for _, create := range spec.Tools {
		update, ensure := spec.UpdaterOf(create), kinds[create.Name]
		if require.Equal(t, update != nil, ensure != nil, create.Name); update == nil {
			continue
		}
		withFleet(t, func(t *testing.T, f *fleet) {
			fields := spec.Args{}
			for _, p := range create.Params {
				if p.Name != "home" && p.RefersTo == "" {
					fields[p.Name] = nthValue(p, 0)
				}
			}
			if create.Record == "warranty" {
				fields["item_id"] = mustID(
					t,
				)(
					f.Client().CreateInventoryItem(t.Context(), casa.CreateInventoryItemArgs{Name: "Fridge"}),
				)
			}
			id := mustID(t)(ensure(f, create.Name, fields))
			for _, p := range create.Params {
				if fields[p.Name] == nil {
					continue
				}
				changed := maps.Clone(fields)
				changed[p.Name] = nthValue(p, 1)
				res, err := ensure(f, create.Name, changed)
				if update.Param(p.Name) == nil {
					require.ErrorContains(t, err, p.Name+" differs")
					continue
				}
				assert.Equal(t, id, mustID(t)(res, err), p.Name)
				fields = changed
			}
			records := f.Records(create.Record)
			assert.Subset(t, records[len(records)-1].Fields, map[string]any(fields), create.Name)
		})
	}
}

package casatest_test

import (
	"slices"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa/casatest"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// A bubble's clock starts as the year turns, when list_expenses is most likely to be empty.
func TestEveryReadToolShowsSomethingOfTheHousehold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := open(t, casatest.WithHousehold())
		assert.Empty(t, a.Calls())
		assert.Empty(t, a.Activity())
		assert.Empty(t, a.Watering())

		for _, tool := range spec.Tools {
			switch {
			case tool.Name == "read_document":
				assert.Contains(t, a.do(tool.Name, `{"file_id":%q,"question":"What is the deductible?"}`, a.Files()[0].ID),
					"$1,000")
			case tool.Name == "read_memory":
				assert.Contains(t, a.do(tool.Name, `{"node_id":%q}`, a.Records("memory")[0].ID), "early in the morning")
			case !tool.Writes && tool.Record != "":
				assert.Contains(t, a.do(tool.Name, `{}`), "- "+tool.Record)
			}
		}
		assert.Contains(t, a.do("list_maintenance", `{"filter":"overdue"}`), "other_names: air filter, HVAC filter")
		assert.Contains(t, a.do("list_irrigation_runs", `{}`), "skipped for rain")
	})
}

func TestTheHouseholdHoldsOnlyWhatCasaWouldTake(t *testing.T) {
	a := open(t, casatest.WithHomes("Maple", "Lake"), casatest.WithHousehold())
	for _, tool := range spec.Tools {
		if !tool.Creates() || tool.Record == "folder" || tool.Record == "" {
			continue
		}
		require.NotEmpty(t, a.Records(tool.Record), tool.Record)
		for _, r := range a.Records(tool.Record) {
			assert.Equal(t, "Maple", r.Home)
			require.NoError(t, tool.Check(r.Fields, 0), r.Fields)
			require.NoError(t, tool.CheckListed(r.Fields), r.Fields)
			for name := range r.Fields {
				assert.True(t, name == "last_done" || name == "other_names" || slices.ContainsFunc(spec.Tools,
					func(other *spec.Tool) bool {
						return other.Record == r.Kind && other.Writes && other.Param(name) != nil
					}), "%s has the field %s", r.Kind, name)
			}
		}
	}
}

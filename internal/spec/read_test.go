package spec_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/internal/spec"
)

// read gives one field, such as update_room.type, to a tool whose other required fields are valid.
func read(field string, value any) (any, error) {
	name, param, _ := strings.Cut(field, ".")
	tool, fields := spec.Lookup(name), map[string]any{}
	for _, p := range tool.Params {
		if p.Required || p.Name == "zone" {
			fields[p.Name] = map[spec.Kind]any{spec.Text: "a", spec.Number: "1", spec.Integer: "1", spec.Date: "2026-01-01"}[p.Kind]
		}
	}
	fields[param] = value
	args, err := tool.ReadWith(fields, spec.Reading{Zone: time.FixedZone("", -7*60*60), Files: 1})
	return args[param], err
}

const (
	day    = "update_expense.spent_at"
	moment = "update_task.due_at"
	start  = "update_calendar_event.starts_at"
	money  = "update_expense.amount"
	rate   = "update_mortgage.interest_rate_pct"
)

func TestFormsWithOneMeaningAreRead(t *testing.T) {
	for _, tc := range []struct {
		field string
		want  any
		forms []any
	}{
		{day, "2026-03-14", []any{
			"2026-03-14", "2026/03/14", "2026.3.14", "2026-3-14", "20260314", json.Number("20260314"), "2026–03–14", "14/03/2026", "3/14/2026", "14.03.2026",
			"14 Mar 2026", "14-MAR-2026", "14 march 2026", "March 14, 2026", "Mar. 14th, 2026", "14th of March 2026", "2026-Mar-14", "14\u00a0Mar\u00a02026",
			"Saturday, March 14, 2026", "Sat 14 Mar 2026", "2026-03-14 00:00:00", "2026-03-14T00:00:00.000Z", "3/14/2026 0:00", "3/14/2026 12:00:00 AM",
		}},
		{day, "2026-09-09", []any{"9/9/2026", "9 Sept 2026", "September 9 2026"}},
		{day, "2026-08-01", []any{"1 August 2026", "August 1st, 2026", "2026/08/01"}},
		{moment, "2026-03-14", []any{"2026/03/14", "14 Mar 2026"}},
		{moment, "2026-03-14T15:00:00-07:00", []any{
			"2026-03-14 15:00", "14 Mar 2026 3pm", "March 14, 2026 at 3:00\u202fPM", "2026/03/14, 15:00:00", "2026-03-14T15:00:00-0700", "2026-03-14 15:00:00-07",
		}},
		{moment, "2026-03-14T15:00:00Z", []any{"2026-03-14t15:00:00z", "2026-03-14 15:00 UTC", "Sat, 14 Mar 2026 15:00:00 GMT"}},
		{moment, "2026-03-14T00:30:00.25+05:30", []any{"2026-03-14 00:30:00.250 +0530"}},
		{moment, "2026-03-14T10:30:00-07:00", []any{
			"2026-03-14 10:30", "2026-03-14T10:30", "14 Mar 2026 10:30am", "Sat, 14 Mar 2026 10:30:00 -0700",
		}},
		{moment, "2026-03-14T09:30:00-07:00", []any{"14 Mar 2026 09:30", "14 Mar 2026 09:30 -0700"}},
		{moment, "2026-03-14T06:00-07:00", []any{"2026-03-14T06:00-07:00"}},
		{day, "1900-01-01", []any{"1900-01-01", "1 Jan 1900"}},
		{moment, "2026-03-14T00:30:00-07:00", []any{"2026-03-14 12:30 am"}},
		{money, 1299.99, []any{
			"$1299.99", "$1,299.99", "$ 1,299.99", "1,299.99", "US$1299.99", "USD 1299.99", "1299.99 usd", "$1299.99 USD", "1299.99 dollars",
			"1299,99", "1.299,99", "1 299,99 $", "1\u202f299.99", "1'299.99",
		}},
		{money, 1299.0, []any{"$1,299", "$1299", "1 299", "1,299.00"}},
		{money, 1234567.0, []any{"1,234,567", "1.234.567", "12,34,567"}},
		{money, -5.5, []any{"-$5.50", "$-5.50", "−5.5"}},
		{money, 0.125, []any{".125", "0,125", "$0.125"}},
		{money, 1.234, []any{"1.2340", json.Number("1.234")}},
		{money, 250.0, []any{"250.00", "2.5E2", json.Number("250.000")}},
		{rate, 6.125, []any{"6.125", "6,125", "6.125%", "6.125 percent"}},
		{rate, 6.25, []any{"6,25 %"}},
		{"update_room.dimensions_sqft", 1200.5, []any{"1,200.5 sq ft", "1200.5 sq. ft.", "1200.5ft²"}},
		{"create_mortgage.term_months", 360.0, []any{"360 months"}},
		{"run_irrigation_zone.minutes", 10.0, []any{"10 minutes", "10min"}},
		{"update_service.autopay", true, []any{"Yes", "Y", "on"}},
		{"update_service.autopay", false, []any{"No", "N", "OFF"}},
		{"update_room.type", "living", []any{"living room", "Living-Room", "livingroom", "LIVING"}},
		{"update_room.type", "bedroom", []any{"bed room", "Bedrooms"}},
		{"update_warranty.type", "service_contract", []any{"Service contract", "service-contract"}},
		{"update_warranty.type", "extended", []any{"extended warranty"}},
		{"update_expense.category", "windows-doors", []any{"Windows & Doors", "windows and doors", "windows/doors"}},
		{"update_expense.category", "utilities", []any{"utility"}},
		{"update_expense.category", "taxes", []any{"Tax"}},
		{"update_task.priority", "high", []any{"High priority"}},
		{"update_service.status", "cancelled", []any{"canceled"}},
		{"update_service.billing_period", "yearly", []any{"annual", "Annually"}},
		{"update_insurance_policy.premium_period", "annual", []any{"yearly"}},
		{"update_maintenance_plan.unit", "month", []any{"months"}},
		{"upload_to_files.folder", "Finance / Expenses & Receipts", []any{"finance/expenses and receipts"}},
		{"update_expense.payee", " $1,299 on 14 Mar ", []any{" $1,299 on 14 Mar "}},
	} {
		for _, form := range tc.forms {
			got, err := read(tc.field, form)
			require.NoError(t, err, form)
			assert.Equal(t, tc.want, got, form)
		}
	}
}

func TestOtherFormsAreRefusedWithTheirCause(t *testing.T) {
	for _, tc := range []struct {
		field, cause string
		forms        []string
	}{
		{day, "its day or its month could come first", []string{"03/04/2026", "1.2.2026", "03-04-2026 00:00"}},
		{day, "year needs four digits", []string{"14/03/26", "14-Mar-26", "26-03-14", "Mar 14 26"}},
		{day, "another day of the week", []string{"Friday, March 14, 2026"}},
		{day, "takes no time of day", []string{"2026-03-14T23:00:00Z", "14 Mar 2026 3pm", "1970-01-01T00:00:00Z"}},
		{day, "real calendar date", []string{"30 Feb 2026", "2026/14/03", "March 2026", "14 March", "46095", "2026-03", "today", "14-15 March 2026"}},
		{moment, "am or pm", []string{"14 Mar 2026 3:30", "Oct 1 2026 10:30", "Oct 1 2026 12:00", "14/03/2026 11:15"}},
		{start, "its end in ends_at", []string{
			"Oct 3, 2026 14:00-16:00", "Oct 3, 2026 14:00 – 16:00", "Oct 3, 2026 2-4pm", "Oct 3, 2026 2pm to 4pm",
			"2026-10-03 09:00-10:00", "2026-10-03 09:00-10", "2026-10-03 22:00-02:00", "3 Oct 2026 9am-11:00",
			"2026-10-03T14:00-16:00", "2026-10-03T09:00:00-10:30", "2026-10-03 14:00:00-16:00:00",
		}},
		{moment, "give only one time", []string{"Oct 3, 2026 14:00-16:00"}},
		{moment, "offset that no place has", []string{"2026-10-03T14:00:00+16:00", "2026-10-03 14:00 +01:07"}},
		{moment, "give the real day", []string{"1899-12-30 14:30:00", "1900-01-01T14:30:00Z", "1970-01-01 01:00:00"}},
		{moment, "could come first", []string{"03/04/2026 15:00"}},
		{moment, "real date or time", []string{"2026-03-14 15:00 CST", "2026-03-14 25:00", "2026-03-14 13pm", "2026-03-14 15:00+2460", "2026-03-14 15"}},
		{money, "either thousands or decimals", []string{"1,299", "1.299", "250.000", "$250.000", "1,299 $"}},
		{money, "no other currency", []string{"€12", "12 EUR", "£1,299.99", "R$ 12,50", "C$12", "50¢"}},
		{money, "finite number", []string{"$", "$5k", "1,23,4", "12,34.5", "5-10", "(5.00)", "5%", "1 2", "--5", "$9007199254740993", "$inf", "$nan", "####", "Inf", "0x10", "1_000"}},
		{rate, "finite number", []string{"$6"}},
		{"create_mortgage.term_months", "finite number", []string{"30 years"}},
		{"run_irrigation_zone.minutes", "finite number", []string{"1 hour", "1:30"}},
		{"update_room.dimensions_sqft", "finite number", []string{"20 m²"}},
		{"update_room.type", "must be one of", []string{"room", "family room", "living and dining"}},
		{"update_task.status", "must be one of", []string{"not done", "done?"}},
		{"update_service.billing_period", "must be one of", []string{"semi-annual", "bimonthly"}},
		{"upload_to_files.folder", "must be one of", []string{"Mortgage"}},
	} {
		for _, form := range tc.forms {
			_, err := read(tc.field, form)
			require.ErrorContains(t, err, tc.cause, form)
		}
	}
}

func TestAProgramsEmptyDateIsUnset(t *testing.T) {
	for _, field := range []string{"create_inventory_item.purchase_date", "create_task.due_at"} {
		for _, form := range []string{
			"1899-12-30 00:00:00", "1899-12-30", "12/30/1899 12:00:00 AM", "30.12.1899 0:00", "1899-12-31T00:00:00.000Z",
			"1/0/1900", "00/01/1900 00:00", "1900-01-00", "0000-00-00 00:00:00", "00.00.0000",
			"1601-01-01T00:00:00Z", "1753-01-01 00:00:00.000", "0001-01-01T00:00:00Z", "1/1/0001 12:00:00 AM",
		} {
			got, err := read(field, form)
			require.NoError(t, err, form)
			assert.Nil(t, got, form)
		}
	}
	got, err := read("create_task.due_at", "1969-12-31T16:00:00-08:00")
	require.NoError(t, err)
	assert.Nil(t, got)
}

func TestEveryHeaderNamesOneParameter(t *testing.T) {
	for _, tool := range spec.Tools {
		for _, p := range tool.Params {
			headers := []string{p.Name, p.Label}
			if p.RefersTo != "" || p.RefersToBy != "" {
				headers = headers[:1]
			}
			for _, header := range headers {
				args, _ := tool.ReadRow(map[string]string{header: "7"}, nil)
				assert.Contains(t, args, p.Name, "%s: %s", tool.Name, header)
			}
		}
	}
}

func TestEveryListedValueReadsAsItself(t *testing.T) {
	for _, tool := range spec.Tools {
		for _, p := range tool.Params {
			for _, listed := range p.Enum {
				got, _ := read(tool.Name+"."+p.Name, strings.ToUpper(listed))
				assert.Equal(t, listed, got)
			}
		}
	}
}

func TestNoDayIsReadAsAnother(t *testing.T) {
	for d := time.Date(2028, 1, 1, 0, 0, 0, 0, time.UTC); d.Year() == 2028; d = d.AddDate(0, 0, 1) {
		for layout, isClear := range map[string]bool{"2006/1/2": true, "Monday, January 2, 2006": true, "Mon 02-Jan-2006": true, "1/2/2006": false, "02.01.2006": false} {
			got, err := read(day, d.Format(layout))
			if !isClear && d.Day() <= 12 && d.Day() != int(d.Month()) {
				require.ErrorContains(t, err, "could come first")
				continue
			}
			require.NoError(t, err)
			require.Equal(t, d.Format(time.DateOnly), got)
		}
	}
}

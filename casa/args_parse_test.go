package casa_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
)

func TestParseArgsTakesHeadersAsPeopleWriteThem(t *testing.T) {
	want := casa.CreateInventoryItemArgs{Name: "Fridge", PurchasePrice: new(1299.99)}
	for _, header := range []string{
		"Purchase price", "purchase_price", "PurchasePrice", "PURCHASE-PRICE", " Purchase\u00a0Price ", "Purchase\nprice",
		"\ufeffPurchase price", "\ufeff\"Purchase price\"", "Purchase price ($)", "Purchase price (USD)", "Purchase price:",
	} {
		got, err := casa.ParseArgs[casa.CreateInventoryItemArgs](map[string]string{"Name": "Fridge", header: "$1,299.99"})
		require.NoError(t, err, header)
		assert.Equal(t, want, got, header)
	}
}

func TestParseArgsFillsEveryKindOfField(t *testing.T) {
	item, err := casa.ParseArgs[casa.CreateInventoryItemArgs](map[string]string{
		"Name": "Fogão  nº 2", "Serial number": "00123", "Smart device": "No", "Purchase date": "14/03/2026",
		"Purchase price": "0", "Install date": "1899-12-30 00:00:00", "Notes": " ", "Colour": "", "": "",
	})
	require.NoError(t, err)
	assert.Equal(t, casa.CreateInventoryItemArgs{
		Name: "Fogão  nº 2", SerialNumber: "00123", IsSmart: new(false),
		PurchaseDate: casa.NewDate(2026, time.March, 14), PurchasePrice: new(0.0),
	}, item)

	task, err := casa.ParseArgs[casa.CreateTaskArgs](map[string]string{
		"Title": "Paint", "title": "Paint", "TITLE": "", "Due date": "1 Oct 2026", "Priority": "High",
	})
	require.NoError(t, err)
	assert.Equal(t, casa.CreateTaskArgs{Title: "Paint", DueAt: casa.On(2026, time.October, 1), Priority: "high"}, task)

	loan, err := casa.ParseArgs[casa.CreateMortgageArgs](map[string]string{
		"Original loan amount": "250.000,00", "Interest rate (%)": "6.125", "Term (months)": "360",
		"Start date": "2026-01-01",
	})
	require.NoError(t, err)
	assert.Equal(t, casa.CreateMortgageArgs{
		OriginalPrincipal: 250000, InterestRatePct: 6.125, TermMonths: 360, StartDate: casa.NewDate(2026, time.January, 1),
	}, loan)
}

func TestParseArgsKeepsAZeroBesideEmptyCellsInAnUpdate(t *testing.T) {
	got, err := casa.ParseArgs[casa.UpdateServiceArgs](map[string]string{
		"Service ID": "s", "Cost": "0", "Autopay": "FALSE", "Notes": "",
	})
	require.NoError(t, err)
	assert.Equal(t, casa.UpdateServiceArgs{ServiceID: "s", Cost: new(0.0), Autopay: new(false)}, got)
}

func TestParseArgsNamesTheCauseOfARefusal(t *testing.T) {
	for _, tc := range []struct{ header, cell, cause string }{
		{"Colour", "red", `"Colour" is not an argument`},
		{"", "red", `"" is not an argument`},
		{"Price", "12", "did you mean purchase_price?"},
		{"Purchase price (€)", "12", "is not an argument"},
		{"Purchase price (EUR)", "12", "is not an argument"},
		{"name", "Freezer", `the columns "Name" and "name" give name different values`},
		{"Name", "", "name is required"},
		{"Purchase price", "250.000", "either thousands or decimals"},
		{"Purchase price", "#####", "purchase_price must be a finite number"},
		{"Purchase date", "03/04/2026", "its day or its month could come first"},
		{"Notes", "#REF!", `the column "Notes" holds a spreadsheet's error`},
		{"Notes", "Fog\xe3o", "notes is not valid UTF-8"},
	} {
		row := map[string]string{"Name": "Fridge"}
		row[tc.header] = tc.cell
		got, err := casa.ParseArgs[casa.CreateInventoryItemArgs](row)
		require.ErrorIs(t, err, casa.ErrInvalid, tc.cause)
		require.ErrorContains(t, err, tc.cause)
		assert.Zero(t, got)
	}

	_, err := casa.ParseArgs[casa.CreateRoomArgs](map[string]string{"Name": "Den", "Floor": "Upstairs"})
	require.ErrorContains(t, err, "did you mean floor_id?", "a floor's name must not be sent as its id")
}

func TestParseArgsNeedsALocationForATimeOfDay(t *testing.T) {
	row := map[string]string{"Title": "Plumber", "Starts": "Oct 3, 2026 2:00 PM"}
	_, err := casa.ParseArgs[casa.CreateCalendarEventArgs](row)
	require.ErrorContains(t, err, "no UTC offset")

	event, err := casa.ParseArgsInLocation[casa.CreateCalendarEventArgs](row, time.FixedZone("", -7*60*60))
	require.NoError(t, err)
	assert.Equal(t, "2026-10-03T14:00:00-07:00", event.StartsAt.String())
}

func TestParseArgsTakesOnlyAToolsArguments(t *testing.T) {
	_, err := casa.ParseArgs[casa.UploadToFilesArgs](nil)
	require.NoError(t, err, "files are given to the call")

	type CreateTaskArgs struct{ Title string }
	_, err = casa.ParseArgs[CreateTaskArgs](map[string]string{"Title": "Paint"})
	require.ErrorContains(t, err, "is not the arguments of a tool")
	_, err = casa.ParseArgs[*casa.CreateTaskArgs](map[string]string{"Title": "Paint"})
	require.ErrorIs(t, err, casa.ErrInvalid)
}

func BenchmarkParseArgs(b *testing.B) {
	for _, size := range []int{200, 2000} {
		rows := make([]map[string]string, size)
		for i := range rows {
			rows[i] = map[string]string{
				"Name": fmt.Sprint("Lamp ", i), "Category": "Fixture", "Serial number": fmt.Sprint("SN-", i), "Notes": "",
				"Purchase price": fmt.Sprintf("$1,%03d.99", i%1000), "Purchase date": fmt.Sprintf("Mar %d, 2026", 1+i%28),
				"Install date": "2026-04-01", "Smart device": "Yes",
			}
		}
		b.Run(fmt.Sprint(size, " rows"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				for _, row := range rows {
					if _, err := casa.ParseArgs[casa.CreateInventoryItemArgs](row); err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}

func TestParseArgsReadsAnInstantWithoutSeconds(t *testing.T) {
	for cell, want := range map[string]string{
		"2026-10-03T15:00-07:00":    "2026-10-03T15:00:00-07:00",
		"2026-10-03T09:00+10:00":    "2026-10-03T09:00:00+10:00",
		"2026-10-03T09:00Z":         "2026-10-03T09:00:00Z",
		"2026-10-03T09:00:00-10:00": "2026-10-03T09:00:00-10:00",
	} {
		args, err := casa.ParseArgs[casa.CreateTaskArgs](map[string]string{"Title": cell, "Due at": cell})
		require.NoError(t, err, cell)
		assert.Equal(t, want, args.DueAt.String())
		assert.Equal(t, cell, args.Title)
	}

	_, err := casa.ParseArgs[casa.CreateTaskArgs](map[string]string{"Title": "x", "Due at": "2026-10-03T09:00-10:00"})
	require.ErrorIs(t, err, casa.ErrInvalid)
	assert.ErrorContains(t, err, `the column "Due at" is unclear: it looks like a range`)
}

package casa_test

import (
	"encoding/csv"
	"fmt"
	"log"
	"strings"

	"github.com/casa-sdk/casa-go/casa"
)

func ExampleParseArgs() {
	const sheet = `Name,Purchase price,Purchase date
Fridge,"$1,299.99",14 March 2026
Oven,$850,03/04/2026
`
	lines, err := csv.NewReader(strings.NewReader(sheet)).ReadAll()
	if err != nil {
		log.Fatal(err)
	}
	headers := lines[0]
	for _, cells := range lines[1:] {
		row := map[string]string{}
		for i, header := range headers {
			row[header] = cells[i]
		}
		item, err := casa.ParseArgs[casa.CreateInventoryItemArgs](row)
		if err != nil {
			fmt.Println(err)
			continue
		}
		fmt.Println(item.Name, *item.PurchasePrice, item.PurchaseDate)
	}
	// Output:
	// Fridge 1299.99 2026-03-14
	// casa: invalid request: purchase_date must be a real calendar date, such as 2026-10-01: either its day or its month could come first
}

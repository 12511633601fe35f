package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"testing/fstest"
	"time"

	"github.com/casa-sdk/casa-go/casa"
)

// sample makes a house's folder. Its names never vary, so a second run finds them in the journal.
func sample(appliances int) (fs.FS, error) {
	var h house
	for level, name := range []string{"Ground floor", "Upstairs"} {
		h.Floors = append(h.Floors, floor{
			CreateFloorArgs: casa.CreateFloorArgs{Name: name, Level: new(level)},
			Rooms: []room{
				{CreateRoomArgs: casa.CreateRoomArgs{Name: "Bedroom", Type: casa.RoomTypeBedroom}},
				{CreateRoomArgs: casa.CreateRoomArgs{Name: "Bathroom", Type: casa.RoomTypeBathroom}},
			},
		})
	}
	folder := fstest.MapFS{}
	kinds := []string{"Lamp", "Fan", "Heater", "Speaker", "Smoke alarm"}
	for i := range appliances {
		name := fmt.Sprintf("%s %d", kinds[i%len(kinds)], i/len(kinds)+1)
		receipt := "receipts/" + name + ".txt"
		folder[receipt] = &fstest.MapFile{Data: []byte("A sample receipt for " + name + ".\n")}
		h.Appliances = append(h.Appliances, appliance{
			CreateInventoryItemArgs: casa.CreateInventoryItemArgs{
				Name: name, PurchaseDate: casa.NewDate(2026, time.March, 1+i%28), PurchasePrice: new(float64(20 + i)),
			},
			Warranty: &warranty{CreateWarrantyArgs: casa.CreateWarrantyArgs{
				Provider: "Acme", EndDate: casa.NewDate(2028, time.March, 1+i%28),
			}},
			Receipt: receipt,
		})
	}
	data, err := json.Marshal(h)
	folder["house.json"] = &fstest.MapFile{Data: data}
	return folder, err
}

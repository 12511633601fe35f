package casatest

import (
	"time"

	"github.com/casa-sdk/casa-go/internal/spec"
)

// household adds the records of [WithHousehold], before the server takes calls.
type household struct{ *toolCall }

func (s *Server) addHousehold() {
	if len(s.homes) == 0 {
		panic("casatest: WithHousehold needs a home")
	}
	h := household{&toolCall{Server: s, request: &request{}, home: s.homes[0]}}
	furnace := h.addHouse()
	h.addMoney(furnace)
	h.addUpkeep(furnace)
	h.addGarden()
	h.addPolicy()
}

func (h household) addHouse() (furnaceID string) {
	basement := h.make("floor", spec.Args{"name": "Basement", "level": -1.0}).ID
	ground := h.make("floor", spec.Args{"name": "Ground floor", "level": 0.0}).ID
	h.make("room", spec.Args{"name": "Laundry", "type": "laundry", "floor_id": basement})
	h.make("room", spec.Args{"name": "Kitchen", "type": "kitchen", "floor_id": ground})

	fridge := h.make("item", spec.Args{
		"name": "Refrigerator", "category": "Appliance", "make": "Example Appliances", "model": "RF-200",
		"serial_number": "RF200-0042",
		"purchase_date": inDays(-345), "purchase_price": 1299.0,
	}).ID
	h.make("warranty", spec.Args{"item_id": fridge, "provider": "Example Appliances", "end_date": inDays(20)})
	h.make("note", spec.Args{
		"title": "Water shut-off",
		"body": "The main valve is in the laundry, behind the washing machine. " +
			"Turn it clockwise, then open the kitchen tap to drain the pipes.",
	})
	return h.make("item", spec.Args{
		"name": "Furnace", "category": "Appliance", "make": "Example Heating", "model": "G80",
	}).ID
}

func (h household) addMoney(furnaceID string) {
	h.make("mortgage", spec.Args{
		"lender": "Example Bank", "original_principal": 320000.0, "interest_rate_pct": 5.75, "term_months": 360.0,
		"start_date":      inDays(-1500),
		"estimated_value": 455000.0, "current_balance_override": 301400.0,
	})
	h.make("service", spec.Args{
		"name": "Electricity", "provider_name": "Example Power", "cost": 118.0, "billing_period": "monthly",
	})
	h.make("service", spec.Args{
		"name": "Internet", "provider_name": "Example Fibre", "cost": 65.0, "billing_period": "monthly",
	})
	h.make("service", spec.Args{"name": "Snow removal", "cost": 45.0, "billing_period": "monthly", "status": "paused"})

	h.make("contact", spec.Args{
		"name": "Example Plumbing", "contact_type": "company", "category": "Plumber", "phone": "555-0142",
		"rating": 5.0,
	})
	heating := h.make("contact", spec.Args{
		"name": "Example Heating", "contact_type": "company", "category": "HVAC", "phone": "555-0177",
	}).ID
	// These are dated today, so that they are in this year's list even on January 1.
	h.make("expense", spec.Args{
		"amount": 189.0, "category": "hvac", "description": "Furnace igniter", "item_id": furnaceID,
		"vendor_contact_id": heating,
	})
	h.make("expense", spec.Args{"amount": 23.4, "category": "supplies", "description": "Light bulbs"})
}

func (h household) addUpkeep(furnaceID string) {
	h.make("task", spec.Args{"title": "Test the smoke alarms", "priority": "high", "due_at": inDays(7)})
	h.make("task", spec.Args{"title": "Paint the fence", "priority": "low"})
	h.make("task", spec.Args{"title": "Fix the gate latch", "status": "done"})
	h.make("event", spec.Args{
		"title": "Chimney inspection", "type": "inspection", "starts_at": inDays(30), "all_day": true,
	})
	h.make("timeline", spec.Args{
		"type": "repair", "description": "Replaced the furnace's igniter", "item_id": furnaceID,
	})

	filter := h.make("maintenance", spec.Args{
		"title": "Change the furnace filter", "every_n": 3.0, "unit": "month", "item_id": furnaceID,
		"starts_on": inDays(-100), "last_done": inDays(-100),
	})
	h.SetPlanNames(filter.ID, "air filter", "HVAC filter")
	gutters := h.make("maintenance", spec.Args{
		"title": "Clean the gutters", "every_n": 6.0, "unit": "month",
		"starts_on": inDays(-40), "last_done": inDays(-40),
	})
	h.SetPlanNames(gutters.ID, "downspouts")
}

func (h household) addGarden() {
	zones := h.AddController(h.home.name, "Garage controller",
		Zone{Name: "Front lawn", Areas: []string{"front yard", "driveway strip"}},
		Zone{Name: "Rose bed", Areas: []string{"side yard"}},
		Zone{Name: "Vegetable patch", Areas: []string{"back yard"}, Disabled: true})
	h.AddRun(zones[0], Run{Day: today().AddDate(0, 0, -3), Minutes: 15})
	h.AddRun(zones[1], Run{Day: today().AddDate(0, 0, -2), Minutes: 10})
	h.AddRun(zones[0], Run{Day: today().AddDate(0, 0, -1), Minutes: 15, SkippedFor: "rain"})

	garden := h.AddMindPage("Garden", "The vegetable patch lies fallow this year.")
	h.AddMindPage("Watering", "The household waters early in the morning.", garden)
}

func (h household) addPolicy() {
	h.make("insurance", spec.Args{
		"type": "home", "insurer": "Example Mutual", "policy_number": "H-20417", "insured_asset": "the house",
		"deductible": 1000.0, "expiration_date": inDays(200),
	})
	const filename = "home-policy.pdf"
	file := h.make("file", spec.Args{
		"name": filename, "mime_type": "application/pdf", "added": inDays(-165),
		"folder_id": h.folderAt("Insurance").ID,
	})
	file.data = []byte("%PDF-1.7\n% A stand-in with no pages.\n")
	h.SetDocumentAnswer(filename, "",
		"Policy H-20417 covers the house, with a deductible of $1,000. It does not cover floods.")
}

func inDays(n int) string { return today().AddDate(0, 0, n).Format(time.DateOnly) }

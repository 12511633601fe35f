package casa_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

// A sync cancels the bills that have left its source, and resumes those that come back.
func ExampleClient_KeyedWrites() {
	ctx, srv := context.Background(), casatest.NewServer()
	defer srv.Close()
	client := srv.Client(casa.WithStore(casa.NewMemoryStore(), "family-17"))

	for _, bills := range []map[string]float64{{"bill/water": 40}, {}, {}, {"bill/water": 41.5}, {}} {
		for key, cost := range bills {
			bill := casa.CreateServiceArgs{
				Name:   "Water",
				Cost:   new(cost),
				Notes:  "Synced",
				Status: casa.ServiceStatusActive,
			}
			if _, err := casa.Check(casa.Ensure(ctx, client, key, bill)); err != nil {
				log.Fatal(err)
			}
		}

		known, err := client.KeyedWrites(ctx, "bill/")
		if err != nil {
			log.Fatal(err)
		}
		for _, write := range known {
			if _, inSource := bills[write.Key]; inSource || !write.Done {
				continue
			}
			cancelled := casa.CreateServiceArgs{Status: casa.ServiceStatusCancelled}
			_, err := casa.Check(casa.Ensure(ctx, client, write.Key, cancelled, casa.WithUnsetFieldsKept()))
			if err != nil {
				log.Println(write.Key, err)
			}
		}

		water := srv.Records("service")[0].Fields
		fmt.Println(water["status"], water["cost"], water["notes"], "writes:", len(srv.Activity()))
	}
	// Output:
	// active 40 Synced writes: 1
	// cancelled 40 Synced writes: 2
	// cancelled 40 Synced writes: 2
	// active 41.5 Synced writes: 3
	// cancelled 41.5 Synced writes: 4
}

// A sync pauses the maintenance plans that have left its source, and resumes those that come back.
func ExampleWithPaused() {
	ctx, srv := context.Background(), casatest.NewServer()
	defer srv.Close()
	client, key := srv.Client(casa.WithStore(casa.NewMemoryStore(), "family-17")), "plan/gutters"

	for _, inSource := range []bool{true, false, false, true, true} {
		var res *casa.Result
		var err error
		if inSource {
			gutters := casa.CreateMaintenancePlanArgs{Title: "Clear the gutters", EveryN: 6, Unit: "month"}
			res, err = casa.Ensure(ctx, client, key, gutters)
		} else {
			res, err = casa.Ensure(ctx, client, key, casa.CreateMaintenancePlanArgs{},
				casa.WithUnsetFieldsKept(), casa.WithPaused())
		}
		if err != nil || !res.OK {
			log.Fatal(res, err)
		}
		plan := srv.Records("maintenance")[0].Fields
		fmt.Println(plan["every_n"], "paused:", plan["active"] == false, "writes:", len(srv.Activity()))
	}
	// Output:
	// 6 paused: false writes: 1
	// 6 paused: true writes: 2
	// 6 paused: true writes: 2
	// 6 paused: false writes: 3
	// 6 paused: false writes: 3
}

func ExampleWithDryRun() {
	ctx, srv, store := context.Background(), casatest.NewServer(), casa.NewMemoryStore()
	defer srv.Close()
	key, baseURL := srv.Key, srv.URL
	sync := func(ctx context.Context, client *casa.Client) error {
		_, err := casa.Ensure(ctx, client, "bill/water", casa.CreateServiceArgs{Name: "Water", Cost: new(41.5)})
		return err
	}

	var plan casa.Plan
	preview, err := casa.NewClient(key, casa.WithBaseURL(baseURL),
		casa.WithStore(store, "family-17"), casa.WithDryRun(&plan))
	if err != nil {
		log.Fatal(err)
	}
	if err := sync(ctx, preview); err != nil {
		log.Fatal(err)
	}
	fmt.Println(plan.String())
	// Output:
	// Add a service "Water"; Cost: $41.50 (key "bill/water")
	//
	// Writes in all: 1
	//   Add a service: 1
	// They fit in the rate limit without a wait.
}

// A sync that has lost its store takes its records back, and does not create them again.
func ExampleAdopt() {
	ctx, srv := context.Background(), casatest.NewServer()
	defer srv.Close()
	_, _ = srv.Client().CreateService(ctx, casa.CreateServiceArgs{Name: "Water", Cost: new(40.0)})
	client := srv.Client(casa.WithStore(casa.NewMemoryStore(), "family-17"))
	bills := map[string]casa.CreateServiceArgs{"bill/water": {Name: "Water", Cost: new(41.5)}}

	for key, bill := range bills {
		_, err := casa.Check(casa.Ensure(ctx, client, key, bill))
		if exists, ok := errors.AsType[*casa.ExistsError](err); ok && len(exists.Rows) == 1 {
			// The empty arguments say that the record's values are unknown, so Ensure sends them all.
			err = casa.Adopt(ctx, client, key, exists.Rows[0].ID, casa.CreateServiceArgs{})
			if err == nil {
				_, err = casa.Check(casa.Ensure(ctx, client, key, bill))
			}
		}
		if err != nil {
			log.Println(key, err)
		}
	}

	fmt.Println(len(srv.Records("service")), srv.Records("service")[0].Fields["cost"])
	// Output: 1 41.5
}

// Keys that are made from your own id for a home survive a change of its name.
func ExampleClient_RenameHome() {
	ctx, srv := context.Background(), casatest.NewServer(casatest.WithHomes("Oak Street", "Cabin"))
	defer srv.Close()
	client := srv.Client(casa.WithStore(casa.NewMemoryStore(), "family-17"))
	type house struct{ ID, Name string }
	sync := func(home house) {
		key := "home/" + home.ID + "/bill/water"
		res, err := casa.Check(casa.Ensure(ctx, client, key, casa.CreateServiceArgs{Home: home.Name, Name: "Water"}))
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(res.Replayed)
	}

	sync(house{ID: "17", Name: "Oak Street"})
	srv.RenameHome("Oak Street", "Oak House")
	if err := client.RenameHome(ctx, "Oak Street", "Oak House"); err != nil {
		log.Fatal(err)
	}
	sync(house{ID: "17", Name: "Oak House"})
	// Output:
	// false
	// true
}

// The keys of a home that was sold are removed from the store.
func ExampleClient_Forget() {
	ctx, srv := context.Background(), casatest.NewServer()
	defer srv.Close()
	client := srv.Client(casa.WithStore(casa.NewMemoryStore(), "family-17"))
	_, _ = casa.Ensure(ctx, client, "home/17/bill/water", casa.CreateServiceArgs{Name: "Water"})

	sold, err := client.KeyedWrites(ctx, "home/17/")
	if err != nil {
		log.Fatal(err)
	}
	for _, write := range sold {
		if err := client.Forget(ctx, write.Key); err != nil {
			log.Println(err)
		}
	}

	left, _ := client.KeyedWrites(ctx, "")
	fmt.Println(len(sold), len(left))
	// Output: 1 0
}

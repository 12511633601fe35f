package casa_test

import (
	"context"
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
	report := func(res *casa.Result, err error) {
		if err != nil || !res.OK {
			log.Fatal(res, err)
		}
	}

	for _, bills := range []map[string]float64{{"bill/water": 40}, {}, {}, {"bill/water": 41.5}, {}} {
		for key, cost := range bills {
			report(casa.Ensure(ctx, client, key, casa.CreateServiceArgs{Name: "Water", Cost: new(cost), Notes: "Synced", Status: casa.ServiceStatusActive}))
		}

		known, err := client.KeyedWrites(ctx, "bill/")
		if err != nil {
			log.Fatal(err)
		}
		for _, w := range known {
			if _, inSource := bills[w.Key]; inSource || !w.Done {
				continue
			}
			cancelled := casa.CreateServiceArgs{Status: casa.ServiceStatusCancelled}
			if res, err := casa.Ensure(ctx, client, w.Key, cancelled, casa.WithUnsetFieldsKept()); err != nil || !res.OK {
				log.Println(w.Key, res, err)
			}
		}

		water := srv.Records("service")[0].Fields
		fmt.Println(water["status"], water["cost"], water["notes"], "writes:", len(srv.Calls()))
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
			res, err = casa.Ensure(ctx, client, key, casa.CreateMaintenancePlanArgs{Title: "Clear the gutters", EveryN: 6, Unit: "month"})
		} else {
			res, err = casa.Ensure(ctx, client, key, casa.CreateMaintenancePlanArgs{}, casa.WithUnsetFieldsKept(), casa.WithPaused())
		}
		if err != nil || !res.OK {
			log.Fatal(res, err)
		}
		plan := srv.Records("maintenance")[0].Fields
		fmt.Println(plan["every_n"], "paused:", plan["active"] == false, "writes:", len(srv.Calls()))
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
	preview, err := casa.NewClient(key, casa.WithBaseURL(baseURL), casa.WithStore(store, "family-17"), casa.WithDryRun(&plan))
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

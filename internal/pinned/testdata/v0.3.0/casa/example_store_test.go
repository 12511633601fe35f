package casa_test

import (
	"context"
	"fmt"
	"log"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

func ExampleEnsure() {
	ctx, srv := context.Background(), casatest.NewServer()
	defer srv.Close()
	client := srv.Client(casa.WithStore(casa.NewMemoryStore(), "family-17"))

	for _, cost := range []float64{40, 40, 41.5} {
		res, err := casa.Ensure(ctx, client, "bill/water", casa.CreateServiceArgs{Name: "Water", Cost: new(cost)})
		if err != nil {
			log.Fatal(err)
		}
		id, err := res.CreatedID() // a refusal is an error here
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(res.Tool, res.Replayed, id == srv.Records("service")[0].ID)
	}
	// Output:
	// create_service false true
	// create_service true true
	// update_service false true
}

func ExampleClient_WritesInDoubt() {
	ctx, srv := context.Background(), casatest.NewServer()
	defer srv.Close()
	client := srv.Client(casa.WithStore(casa.NewMemoryStore(), "family-17"))
	srv.Inject(casatest.Fault{LoseReply: true})
	_, _ = client.CreateTask(ctx, casa.CreateTaskArgs{Title: "Reseal the deck"}, casa.WithIdempotencyKey("deck"))
	askAPerson := func(w casa.WriteInDoubt) (happened bool, recordID string) {
		fmt.Println("Is this in Casa?", w.Summary)
		return true, srv.Records("task")[0].ID
	}

	doubts, err := client.WritesInDoubt(ctx)
	if err != nil {
		log.Fatal(err)
	}
	for _, w := range doubts {
		if happened, recordID := askAPerson(w); happened {
			err = client.SettleAsDone(ctx, w, recordID)
		} else {
			err = client.SettleAsNotDone(ctx, w)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
	// Output: Is this in Casa? Add a task "Reseal the deck"
}

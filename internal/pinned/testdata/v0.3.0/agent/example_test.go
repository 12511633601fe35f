package agent_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"time"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

func askThePerson(summary string) bool {
	fmt.Println(summary)
	return true
}

func Example() {
	srv := casatest.NewServer()
	defer srv.Close()
	srv.AddZone("", "Roses")
	client, ctx := srv.Client(), context.Background()

	tools, err := agent.NewToolset(client, agent.WithLocation(time.Local),
		agent.WithApprover(func(_ context.Context, req agent.Request) (bool, error) {
			return askThePerson(req.Summary), nil
		}))
	if err != nil {
		log.Fatal(err)
	}
	// Send tools.Instructions() and tools.Tools() to the model. Then, for each call that it makes:
	out, err := tools.Call(ctx, "run_irrigation_zone", json.RawMessage(`{"zone":"roses","minutes":10}`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(out.Text, out.IsError) // the tool's result, for the model
	// Output:
	// Turn on the water in a zone (real water)
	//   Zone: "roses"
	//   Minutes: 10
	// Watering Roses for 10 minutes. false
}

func ExampleWithDeferredApproval() {
	srv := casatest.NewServer()
	defer srv.Close()
	ctx, store := context.Background(), casa.NewMemoryStore()
	var id string
	showCard := func(_, buttonID string) { id = buttonID }

	client := srv.Client(casa.WithStore(store, "family-17")) // for the real Casa: casa.NewClient(key, ...)
	tools, err := agent.NewToolset(client, agent.WithDeferredApproval())
	if err != nil {
		log.Fatal(err)
	}
	out, err := tools.Call(ctx, "create_expense", json.RawMessage(`{"amount":240,"category":"repairs"}`))
	if err != nil {
		log.Fatal(err)
	}
	if out.Status == agent.StatusPending {
		showCard(out.Pending.Summary, out.Pending.ID)
	}

	// Later, on any replica, when the person clicks yes:
	out, err = tools.Approve(ctx, id) // or tools.Decline(ctx, id)
	fmt.Println(out.Status, err, srv.Activity()[0].OwnerConfirmed)
	// Output: done <nil> true
}

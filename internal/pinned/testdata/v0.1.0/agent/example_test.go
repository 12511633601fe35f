package agent_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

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

	tools, err := agent.NewToolset(client, agent.WithApprover(func(_ context.Context, req agent.Request) (bool, error) {
		return askThePerson(req.Summary), nil
	}))
	if err != nil {
		log.Fatal(err)
	}
	// Send tools.Tools() to the model. Then, for each call that it makes:
	out, err := tools.Call(ctx, "run_irrigation_zone", json.RawMessage(`{"zone":"roses","minutes":10}`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(out.Text, out.IsError) // the tool's result, for the model
	// Output:
	// Run irrigation zone (real water)
	//   zone: "roses"
	//   minutes: 10
	// Watering Roses for 10 minutes. false
}

func ExampleWithDeferredApproval() {
	srv := casatest.NewServer()
	defer srv.Close()
	ctx := context.Background()
	tools, err := agent.NewToolset(srv.Client(), agent.WithDeferredApproval())
	if err != nil {
		log.Fatal(err)
	}
	var stored []byte

	out, err := tools.Call(ctx, "create_expense", json.RawMessage(`{"amount":240,"category":"repairs"}`))
	if out.Pending != nil {
		stored, err = json.Marshal(out.Pending) // keep it, and show out.Pending.Summary
	}
	if err != nil {
		log.Fatal(err)
	}

	// Later, perhaps in another process, after the person's yes:
	var req agent.Request
	if err := json.Unmarshal(stored, &req); err != nil {
		log.Fatal(err)
	}
	out, err = tools.Run(ctx, req)
	fmt.Println(out.IsError, err, srv.Activity()[0].OwnerConfirmed)
	// Output: false <nil> true
}

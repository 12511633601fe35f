package nosso_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/casa-sdk/casa-go/nosso"
	"github.com/casa-sdk/casa-go/nosso/nossotest"
)

func Example() {
	srv := nossotest.NewServer()
	defer srv.Close()
	endpoint, token, ctx := srv.URL, srv.Token, context.Background()

	client, err := nosso.NewClient(endpoint, token)
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	res, err := client.Questions(ctx, nosso.QuestionsArgs{})
	if err != nil {
		log.Fatal(err)
	}
	if !res.OK {
		log.Fatal(res.Text) // the server's advice
	}
	questions, err := res.Questions.Get()
	if err != nil {
		log.Fatalf("%v: %s", err, res.Raw)
	}
	for _, q := range questions {
		fmt.Println(q.Title)
	}
	// Output: Quem leva à natação?
}

func ExampleToolset() {
	srv := nossotest.NewServer()
	defer srv.Close()
	client, ctx := srv.Client(), context.Background()
	ask := func(_ context.Context, message string) (bool, error) {
		fmt.Println("Tell the household?", message)
		return true, nil
	}

	house, err := nosso.NewToolset(ctx, client, nosso.WithApprover(ask))
	if err != nil {
		log.Fatal(err)
	}

	// This provider gives the first call of each conversation the same ID.
	call := struct {
		ID, Name  string
		Arguments json.RawMessage
	}{"call_0", "tell", json.RawMessage(`{"text":"acabou o sabão"}`)}
	for _, turnID := range []string{"this week/1", "this week/1", "next week/1"} {
		out, err := house.Call(ctx, turnID+"/"+call.ID, call.Name, call.Arguments)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s: %s, and the house has %d\n", turnID, out.Status, len(srv.Messages()))

		// The program restarts, and remembers nothing.
		if house, err = nosso.NewToolset(ctx, srv.Client(), nosso.WithApprover(ask)); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// Tell the household? acabou o sabão
	// this week/1: done, and the house has 1
	// Tell the household? acabou o sabão
	// this week/1: done, and the house has 1
	// Tell the household? acabou o sabão
	// next week/1: done, and the house has 2
}

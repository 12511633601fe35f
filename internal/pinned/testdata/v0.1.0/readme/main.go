// Minimal is the program at the top of the README.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

func main() {
	sandbox := casatest.NewServer() // for the real Casa: casa.NewClient(key)
	client := sandbox.Client()

	res, err := client.CreateTask(context.Background(), casa.CreateTaskArgs{Title: "Reseal the deck"})
	if err != nil {
		log.Fatal(err) // no answer: see errors.Is(err, casa.ErrOutcomeUnknown)
	}
	fmt.Println(res.OK, res.Text) // a refusal is an answer, with OK false
}

package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

func main() {
	client := casatest.NewServer().Client() // for the real Casa: casa.NewClient(key)

	res, err := client.CreateTask(context.Background(), casa.CreateTaskArgs{Title: "Reseal the deck"})
	switch {
	case errors.Is(err, casa.ErrOutcomeUnknown):
		fmt.Println("The task may have been made, so do not just try again:", err)
	case err != nil:
		fmt.Println("The task was not made:", err)
	case !res.OK:
		fmt.Println("Casa refused:", res.Text)
	default:
		fmt.Println("Done:", res.Text)
	}
}

// Pinned is the program that .ci/pin builds outside the checkout. It makes a
// write on the sandbox, and prints the User-Agent that the sandbox got.
package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

func main() {
	sandbox := casatest.NewServer()
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Println(r.UserAgent())
		sandbox.ServeHTTP(w, r)
	}))
	res, err := sandbox.Client(casa.WithBaseURL(front.URL)).CreateTask(context.Background(), casa.CreateTaskArgs{Title: "Pin the SDK"})
	if err != nil {
		log.Fatal(err)
	}
	if !res.OK {
		log.Fatal(res.Text)
	}
}

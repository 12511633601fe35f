// Nosso shows the week, the open questions and the shopping list of O nosso
// app, and sends its arguments, if it has any, to the household as a message.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/casa-sdk/casa-go/examples/internal/connect"
	"github.com/casa-sdk/casa-go/nosso"
	"github.com/casa-sdk/casa-go/nosso/nossotest"
)

const usage = `Usage: go run ./examples/nosso [--] [MESSAGE]

Shows the week, the open questions and the shopping list of O nosso app. If you
give a MESSAGE, it then tells that to the household. Put -- before a message
with a word that starts with a hyphen.

It uses the real service if NOSSO_URL and NOSSO_TOKEN are set, and otherwise a stand-in.`

func main() { connect.Main(run) }

func run(ctx context.Context, args []string, out io.Writer) error {
	flags := connect.NewFlags(usage, out)
	if err := flags.Parse(args, connect.AnyNumber); err != nil {
		return err
	}
	message := strings.Join(flags.Args(), " ")
	endpoint, token := os.Getenv("NOSSO_URL"), os.Getenv("NOSSO_TOKEN")
	if (endpoint == "") != (token == "") {
		return errors.New("set both NOSSO_URL and NOSSO_TOKEN for the real service, or neither for a stand-in")
	}
	if endpoint == "" {
		fmt.Fprintln(out, "Using the built-in stand-in. Set NOSSO_URL and NOSSO_TOKEN to use the real service.")
		srv := nossotest.NewServer()
		defer srv.Close()
		endpoint, token = srv.URL, srv.Token
		message = cmp.Or(message, "acabou o sabão")
	}
	client, err := nosso.NewClient(endpoint, token)
	if err != nil {
		return err
	}
	defer client.Close()

	if err := showPlans(ctx, client, out); err != nil {
		return err
	}
	if message == "" {
		return nil
	}
	told, err := client.Tell(ctx, nosso.TellArgs{Text: message})
	if err != nil {
		return err
	}
	if !told.OK {
		return told.Err()
	}
	fmt.Fprintf(out, "The house replies: %s\n", told.Reply)
	return nil
}

// showPlans prints the week, the open questions and the shopping list.
func showPlans(ctx context.Context, client *nosso.Client, out io.Writer) error {
	week, err := client.Week(ctx, nosso.WeekArgs{})
	if err != nil {
		return err
	}
	if !week.OK {
		return week.Err()
	}
	items, err := week.Items.Get()
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "This week: %s\n", items)

	open, err := client.Questions(ctx, nosso.QuestionsArgs{})
	if err != nil {
		return err
	}
	if !open.OK {
		return open.Err()
	}
	questions, err := open.Questions.Get()
	if err != nil {
		return err
	}
	for _, question := range questions {
		fmt.Fprintf(out, "To decide: %s %s\n", question.Title, question.Options)
	}

	list, err := client.List(ctx, nosso.ListArgs{})
	if err != nil {
		return err
	}
	if !list.OK {
		return list.Err()
	}
	fmt.Fprintf(out, "Shopping: %s\n", list.Raw)
	return nil
}

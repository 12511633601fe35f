package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/examples/internal/connect"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// tryLists reads each list that shows ids, and prints how many rows it has. It never prints a list's text.
func tryLists(ctx context.Context, conn *connect.Casa, out io.Writer) error {
	var unreadable []string
	answered := 0
	for _, tool := range spec.Tools {
		if len(tool.ShowsIDs) == 0 {
			continue
		}
		_, widestArgs := spec.ListerOf(tool.ShowsIDs[0])
		list, err := conn.Client.Call(ctx, tool.Name, widestArgs)
		if err != nil {
			return withoutServerText(err)
		}
		if !list.OK {
			fmt.Fprintf(out, "         %s: refused\n", tool.Name)
			continue
		}

		answered++
		rows, err := list.ReadRows()
		lines := strings.Count(strings.TrimSpace(list.Text), "\n") + 1
		fmt.Fprintf(out, "         %s: rows: %d, lines: %d\n", tool.Name, len(rows), lines)
		if errors.Is(err, casa.ErrUnreadable) {
			unreadable = append(unreadable, "  "+err.Error()) // this error quotes nothing from the answer
		}
	}
	switch {
	case len(unreadable) > 0:
		return errors.New(strings.Join(unreadable, "\n"))
	case answered == 0:
		return skipped("Casa refused every list; if the account has several homes, name one in CASA_HOME")
	}
	return nil
}

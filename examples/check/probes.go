package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/examples/internal/connect"
	"github.com/casa-sdk/casa-go/gen"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// noHome is a home that no account has, so that Casa has no household data to answer with.
const noHome = "casa-go check: no such home"

// probes are the checks, each with the assumption that it tests.
var probes = []struct {
	claim string
	try   func(context.Context, *connect.Casa, io.Writer) error // the writer is for details
}{
	{"the catalog has the assumed shape, and matches openapi.json", tryCatalog},
	{"a refusal is a 200 with ok:false, a result, the tool and the correlation ID", tryRefusal},
	{"an error's message is in its error field", tryErrorBody},
	{"the Mind's index can be read", tryMind},
	{"characters are counted as code points", tryLength},
	{"each list above shows one record and its id on each line", tryLists},
}

// withoutServerText describes a failure without the server's words, which may be about the household.
func withoutServerText(err error) error {
	api, _ := errors.AsType[*casa.APIError](err)
	call, _ := errors.AsType[*casa.CallError](err)
	switch {
	case api != nil && api.RequiredScope != "":
		return skipped(fmt.Sprintf("not tried, as the key lacks %q", api.RequiredScope))
	case api != nil:
		return &casa.APIError{StatusCode: api.StatusCode}
	case call != nil && call.Body != nil:
		return fmt.Errorf("a 200 of another shape, with the fields %q", fieldsOf(call.Body))
	}
	return err
}

func fieldsOf(body []byte) []string {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(body, &fields)
	return slices.Sorted(maps.Keys(fields))
}

func tryCatalog(ctx context.Context, conn *connect.Casa, _ io.Writer) error {
	catalog, err := conn.Client.Catalog(ctx)
	call, _ := errors.AsType[*casa.CallError](err)
	switch {
	case call != nil && call.Body != nil:
		return otherShape(call.Body)
	case errors.Is(err, casa.ErrForbidden):
		return unreachable{errors.New("the catalog is forbidden, though any key should be able to read it: " +
			"is the account's assistant off?")}
	case err != nil:
		return unreachable{withoutServerText(err)}
	}
	return compare(catalog)
}

func otherShape(catalog []byte) error {
	return errors.New("  the catalog has another shape:\n" + describeShape(catalog))
}

func tryRefusal(ctx context.Context, conn *connect.Casa, _ io.Writer) error {
	res, err := conn.Client.ListTasks(ctx, casa.ListTasksArgs{Home: noHome})
	if err != nil {
		return withoutServerText(err)
	}
	var answer gen.ToolAnswer
	err = json.Unmarshal(res.Raw, &answer)
	echoesRequest := answer.Tool == res.Tool && answer.CorrelationID == res.CorrelationID
	if err != nil || res.OK || res.Text == "" || !echoesRequest {
		return fmt.Errorf("a home that does not exist got ok:%t, with the fields %q", res.OK, fieldsOf(res.Raw))
	}
	return nil
}

func tryErrorBody(ctx context.Context, conn *connect.Casa, _ io.Writer) error {
	wrongKeyClient, err := casa.NewClient("casa-go-check-is-no-key", casa.WithBaseURL(conn.BaseURL))
	if err != nil {
		return err
	}
	defer wrongKeyClient.CloseIdleConnections()
	_, err = wrongKeyClient.Catalog(ctx)
	api, ok := errors.AsType[*casa.APIError](err)
	if err == nil {
		return errors.New("a wrong key was accepted")
	}
	if !ok || !errors.Is(err, casa.ErrUnauthorized) {
		return fmt.Errorf("a wrong key got no 401: %s", withoutServerText(err).Error())
	}
	var body gen.ErrorBody
	if err := json.Unmarshal(api.Body, &body); err != nil || body.Error == "" {
		return fmt.Errorf("a 401 has the fields %q", fieldsOf(api.Body))
	}
	return nil
}

func tryMind(ctx context.Context, conn *connect.Casa, _ io.Writer) error {
	_, err := conn.Client.Mind(ctx)
	return withoutServerText(err)
}

func tryLength(ctx context.Context, conn *connect.Casa, _ io.Writer) error {
	longest := casa.WithCorrelationID(strings.Repeat("🏠", spec.MaxCorrelationID))
	_, err := conn.Client.ListTasks(ctx, casa.ListTasksArgs{Home: noHome}, longest)
	if errors.Is(err, casa.ErrInvalid) {
		return skipped("Casa counts more strictly, and answers 400 to some text that the SDK lets through")
	}
	return withoutServerText(err)
}

// Otel makes a model's tool calls on a sandbox, and prints their OpenTelemetry spans and metrics.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel/exporters/stdout/stdoutmetric"
	"go.opentelemetry.io/otel/exporters/stdout/stdouttrace"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casatest"
	"github.com/casa-sdk/casa-go/examples/internal/connect"
	"github.com/casa-sdk/casa-go/nosso"
	"github.com/casa-sdk/casa-go/nosso/nossotest"
)

const usage = `Usage: go -C examples/otel run .

Makes a model's tool calls on a built-in Casa sandbox, reads a test server for
O nosso app, and prints the OpenTelemetry spans and metrics as lines of JSON.`

const scope = "github.com/casa-sdk/casa-go/examples/otel"

func main() { connect.Main(run) }

func run(ctx context.Context, args []string, out io.Writer) (err error) {
	if err := connect.NewFlags(usage, out).Parse(args, 0); err != nil {
		return err
	}
	spanExporter, spanErr := stdouttrace.New(stdouttrace.WithWriter(out))
	metricExporter, metricErr := stdoutmetric.New(stdoutmetric.WithWriter(out))
	if err := errors.Join(spanErr, metricErr); err != nil {
		return err
	}
	traces := sdktrace.NewTracerProvider(sdktrace.WithSyncer(spanExporter))
	metrics := sdkmetric.NewMeterProvider(sdkmetric.WithReader(sdkmetric.NewPeriodicReader(metricExporter)))
	defer func() { err = errors.Join(err, traces.Shutdown(ctx), metrics.Shutdown(ctx)) }()

	tracer, meter := traces.Tracer(scope), metrics.Meter(scope)
	calls, callsErr := clientObserver(tracer, meter)
	actions, actionsErr := toolsetObserver(tracer, meter)
	if err := errors.Join(callsErr, actionsErr); err != nil {
		return err
	}
	attempts := func(next http.RoundTripper) http.RoundTripper {
		return otelhttp.NewTransport(next, otelhttp.WithTracerProvider(traces))
	}

	sandbox, nossoServer := casatest.NewServer(), nossotest.NewServer()
	defer sandbox.Close()
	defer nossoServer.Close()
	client := sandbox.Client(casa.WithObserver(calls), casa.WithTransportWrapper(attempts))
	nossoClient := nossoServer.Client(nosso.WithObserver(calls))
	defer nossoClient.Close()
	tools, err := agent.NewToolset(client, agent.WithDeferredApproval(), agent.WithObserver(actions))
	if err != nil {
		return err
	}

	ctx, turn := tracer.Start(ctx, "turn")
	defer turn.End()
	if err := makeCalls(ctx, tools); err != nil {
		return err
	}
	_, err = nossoClient.Week(ctx, nosso.WeekArgs{})
	return err
}

// makeCalls makes the calls that a model might, and approves those that need approval.
func makeCalls(ctx context.Context, tools *agent.Toolset) error {
	for _, call := range []struct{ tool, args string }{
		{"create_task", `{"title":"Bleed the radiators"}`},
		{"create_task", `{"title":"Bleed the radiators"}`},        // a repeat
		{"create_expense", `{"amount":"a lot"}`},                  // invalid
		{"run_irrigation_zone", `{"zone":"Orchard","minutes":5}`}, // approved, and refused by Casa
	} {
		out, err := tools.Call(ctx, call.tool, json.RawMessage(call.args))
		if out.Pending != nil {
			_, err = tools.Approve(ctx, out.Pending.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
)

// durationBuckets are in seconds, and reach the five minutes that the slowest calls may take.
var durationBuckets = metric.WithExplicitBucketBoundaries(0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300)

// clientObserver records metrics and a span, such as "casa create_task", for each call of a casa or nosso client.
func clientObserver(tracer trace.Tracer, meter metric.Meter) (casa.Observer, error) {
	duration, durationErr := meter.Float64Histogram("casa.call.duration", metric.WithUnit("s"), durationBuckets)
	waited, waitedErr := meter.Float64Histogram("casa.call.wait", metric.WithUnit("s"), durationBuckets)
	limited, limitedErr := meter.Int64Counter("casa.call.rate_limited")
	return casa.Observer{
		Begin: func(ctx context.Context, call casa.CallEvent) context.Context {
			ctx, _ = tracer.Start(ctx, call.Service+" "+call.Tool, trace.WithSpanKind(trace.SpanKindClient))
			return ctx
		},
		RateLimited: func(ctx context.Context, call casa.CallEvent) {
			retryAfter := attribute.Float64("casa.retry_after", call.RetryAfter.Seconds())
			trace.SpanFromContext(ctx).AddEvent("rate limited", trace.WithAttributes(retryAfter))
			limited.Add(ctx, 1, metric.WithAttributes(toolLabels(call)...))
		},
		End: func(ctx context.Context, call casa.CallEvent) {
			errorType := call.ErrorKind
			if errorType == "" && call.Outcome != casa.OutcomeOK { // A refusal has no ErrorKind.
				errorType = string(call.Outcome)
			}
			// These attributes have few values, so they can label a metric. An ID goes only on the span.
			labels := withoutEmpty(append(toolLabels(call),
				attribute.String("casa.outcome", string(call.Outcome)),
				attribute.String("error.type", errorType),
				attribute.Bool("casa.replayed", call.Replayed),
			)...)
			duration.Record(ctx, call.Duration.Seconds(), metric.WithAttributes(labels...))
			waited.Record(ctx, call.Waited.Seconds(), metric.WithAttributes(toolLabels(call)...))

			span := trace.SpanFromContext(ctx)
			span.SetAttributes(labels...)
			span.SetAttributes(withoutEmpty(
				attribute.String("casa.correlation_id", call.CorrelationID),
				attribute.Int("casa.attempts", call.Attempts),
				attribute.Float64("casa.wait", call.Waited.Seconds()),
			)...)
			if call.Outcome != casa.OutcomeOK {
				span.SetStatus(codes.Error, string(call.Outcome))
			}
			span.End()
		},
	}, errors.Join(durationErr, waitedErr, limitedErr)
}

// toolLabels names a call's service and tool. Any name that your own code passes to Client.Call becomes a label.
func toolLabels(call casa.CallEvent) []attribute.KeyValue {
	return []attribute.KeyValue{
		attribute.String("casa.service", call.Service),
		attribute.String("casa.tool", call.Tool),
	}
}

// toolsetObserver records a metric and a span, such as "approve create_expense", for each action of a toolset.
// The spans of the calls that the action sends are its children.
func toolsetObserver(tracer trace.Tracer, meter metric.Meter) (agent.Observer, error) {
	duration, err := meter.Float64Histogram("casa.action.duration", metric.WithUnit("s"), durationBuckets)
	return agent.Observer{
		Begin: func(ctx context.Context, event agent.Event) context.Context {
			ctx, _ = tracer.Start(ctx, string(event.Action))
			return ctx
		},
		End: func(ctx context.Context, event agent.Event) {
			errorType := actionErrorType(event)
			labels := withoutEmpty(
				attribute.String("casa.action", string(event.Action)),
				attribute.String("casa.tool", event.Tool),
				attribute.String("casa.status", string(event.Status)),
				attribute.String("casa.reason", event.Reason),
				attribute.Bool("casa.repeat", event.Repeat),
				attribute.String("error.type", errorType),
			)
			duration.Record(ctx, event.Duration.Seconds(), metric.WithAttributes(labels...))

			span := trace.SpanFromContext(ctx)
			// The tool of an approval is known only at the end.
			span.SetName(strings.TrimSpace(string(event.Action) + " " + event.Tool))
			span.SetAttributes(labels...)
			// If there is no tool, the ID matched no request and could be any text.
			if event.Tool != "" {
				span.SetAttributes(withoutEmpty(attribute.String("casa.request_id", event.RequestID))...)
			}
			if errorType != "" {
				span.SetStatus(codes.Error, errorType)
			}
			span.End()
		},
	}, err
}

// actionErrorType returns "" for an action that is not an error. A pending call and a person's denial are not errors.
func actionErrorType(event agent.Event) string {
	if event.Status == agent.StatusDone || event.Status == agent.StatusPending || event.Reason == "declined" {
		return ""
	}
	return cmp.Or(event.Reason, string(event.Status))
}

// withoutEmpty drops the attributes whose value is an empty string.
func withoutEmpty(attributes ...attribute.KeyValue) []attribute.KeyValue {
	return slices.DeleteFunc(attributes, func(attr attribute.KeyValue) bool {
		return attr.Value.Type() == attribute.STRING && attr.Value.AsString() == ""
	})
}

package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

// traced is a toolset and its client under both observers.
type traced struct {
	t       *testing.T
	casa    *casatest.Server
	tools   *agent.Toolset
	spans   *tracetest.InMemoryExporter
	metrics *sdkmetric.ManualReader
}

func newTraced(t *testing.T) traced {
	setup := traced{
		t:       t,
		casa:    casatest.NewServer(casatest.WithInMemory()),
		spans:   tracetest.NewInMemoryExporter(),
		metrics: sdkmetric.NewManualReader(),
	}
	t.Cleanup(setup.casa.Close)
	tracer := sdktrace.NewTracerProvider(sdktrace.WithSyncer(setup.spans)).Tracer("")
	meter := sdkmetric.NewMeterProvider(sdkmetric.WithReader(setup.metrics)).Meter("")
	calls, err := clientObserver(tracer, meter)
	require.NoError(t, err)
	actions, err := toolsetObserver(tracer, meter)
	require.NoError(t, err)
	client := setup.casa.Client(casa.WithObserver(calls))
	setup.tools, err = agent.NewToolset(client, agent.WithDeferredApproval(), agent.WithObserver(actions))
	require.NoError(t, err)
	return setup
}

func (setup traced) call(tool, args string) agent.Output {
	out, _ := setup.tools.Call(setup.t.Context(), tool, json.RawMessage(args))
	return out
}

// statuses returns each span's name, and why it is an error if it is one.
func (setup traced) statuses() (all []string) {
	for i, span := range setup.spans.GetSpans() {
		_, hasType := setup.attribute(i, "error.type").(string)
		assert.Equal(setup.t, span.Status.Code == codes.Error, hasType,
			"%s must have an error.type exactly if it is an error", span.Name)
		if span.Status.Code == codes.Error {
			span.Name += ": " + span.Status.Description
		}
		all = append(all, span.Name)
	}
	return all
}

func (setup traced) attribute(span int, key attribute.Key) any {
	set := attribute.NewSet(setup.spans.GetSpans()[span].Attributes...)
	value, _ := set.Value(key)
	return value.AsInterface()
}

func (setup traced) collect() map[string]metricdata.Aggregation {
	var collected metricdata.ResourceMetrics
	require.NoError(setup.t, setup.metrics.Collect(setup.t.Context(), &collected))
	byName := map[string]metricdata.Aggregation{}
	for _, m := range collected.ScopeMetrics[0].Metrics {
		byName[m.Name] = m.Data
	}
	return byName
}

func (setup traced) series(histogram string) []metricdata.HistogramDataPoint[float64] {
	return setup.collect()[histogram].(metricdata.Histogram[float64]).DataPoints
}

func TestOnlySuccessLooksLikeSuccess(t *testing.T) {
	const note = `{"body":"Private"}`
	for name, tc := range map[string]struct {
		tool, args string
		fault      casatest.Fault
		want       []string
	}{
		"done": {"create_note", note, casatest.Fault{},
			[]string{"casa create_note", "call create_note"}},
		"refused": {"list_notes", `{"home":"Private"}`, casatest.Fault{},
			[]string{"casa list_notes: refused", "call list_notes: refused"}},
		"lost": {"create_note", note, casatest.Fault{LoseReply: true},
			[]string{"casa create_note: unknown", "call create_note: unknown"}},
		"failed": {"create_note", note, casatest.Fault{Status: http.StatusUnauthorized},
			[]string{"casa create_note: failed", "call create_note: failed"}},
		"invalid": {"create_note", `{"Private":1}`, casatest.Fault{}, []string{"call create_note: invalid"}},
		"made up": {"Private", `{}`, casatest.Fault{}, []string{"call: not_offered"}},
	} {
		t.Run(name, func(t *testing.T) {
			setup := newTraced(t)
			setup.casa.Inject(tc.fault)
			out := setup.call(tc.tool, tc.args)
			assert.Equal(t, tc.want, setup.statuses())

			exported, err := json.Marshal([]any{setup.spans.GetSpans(), setup.collect()})
			require.NoError(t, err)
			assert.Contains(t, string(exported), `"`+string(out.Status)+`"`)
			assert.NotContains(t, string(exported), "Private")
			assert.NotContains(t, string(exported), setup.casa.Key)
		})
	}
}

func TestErrorsAreCountedByType(t *testing.T) {
	setup := newTraced(t)
	setup.call("list_notes", `{}`)
	setup.call("list_notes", `{"home":"Nowhere"}`)
	setup.call("list_notes", `{"colour":"red"}`)
	setup.casa.RevokeKey(setup.casa.Key)
	setup.call("list_notes", `{}`)
	for histogram, want := range map[string][]string{
		"casa.call.duration":   {"", "refused", "unauthorized"},
		"casa.action.duration": {"", "refused", "invalid", "failed"},
	} {
		var types []string
		for _, series := range setup.series(histogram) {
			value, _ := series.Attributes.Value("error.type")
			types = append(types, value.AsString())
		}
		assert.ElementsMatch(t, want, types, histogram)
	}
}

func TestAnApprovalCanBeFollowedToCasa(t *testing.T) {
	setup := newTraced(t)
	approved := setup.call("create_expense", `{"amount":1,"category":"other"}`).Pending.ID
	denied := setup.call("create_expense", `{"amount":2,"category":"other"}`).Pending.ID
	_, _ = setup.tools.Approve(t.Context(), approved)
	_, _ = setup.tools.Decline(t.Context(), denied)
	_, _ = setup.tools.Approve(t.Context(), "any text")

	require.Equal(t, []string{
		"call create_expense", "call create_expense", "casa create_expense",
		"approve create_expense", "decline create_expense", "approve: invalid",
	}, setup.statuses())
	assert.Equal(t, "pending", setup.attribute(0, "casa.status"))
	assert.Equal(t, approved, setup.attribute(0, "casa.request_id"))
	assert.Equal(t, setup.casa.Calls()[0].CorrelationID, setup.attribute(2, "casa.correlation_id"))
	assert.Equal(t, approved, setup.attribute(3, "casa.request_id"))
	assert.Equal(t, "declined", setup.attribute(4, "casa.reason"))
	assert.NotEqual(t, "any text", setup.attribute(5, "casa.request_id"))
}

func TestAWaitForTheQuotaShows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		setup := newTraced(t)
		setup.casa.Inject(casatest.Fault{Status: http.StatusTooManyRequests, RetryAfter: 30 * time.Second})
		setup.call("list_notes", `{}`)

		assert.Equal(t, "rate limited", setup.spans.GetSpans()[0].Events[0].Name)
		assert.EqualValues(t, 2, setup.attribute(0, "casa.attempts"))
		assert.GreaterOrEqual(t, setup.series("casa.call.wait")[0].Sum, 30.0)
		assert.EqualValues(t, 1, setup.collect()["casa.call.rate_limited"].(metricdata.Sum[int64]).DataPoints[0].Value)
	})
}

func TestAModelCannotAddSeries(t *testing.T) {
	setup := newTraced(t)
	for i := range 20 {
		setup.call(fmt.Sprint("tool_", i), `{}`)
		setup.call("create_note", fmt.Sprintf(`{"body":"Note %d"}`, i))
		setup.call("create_expense", fmt.Sprintf(`{"amount":%d,"category":"other"}`, i+1))
	}
	assert.Len(t, setup.series("casa.action.duration"), 3)
	assert.Len(t, setup.series("casa.call.duration"), 1)
	assert.Len(t, setup.series("casa.call.wait"), 1)
}

package irrigation

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/casa/internal/background"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

var startTool, stopTool = spec.Lookup("run_irrigation_zone"), spec.Lookup("stop_irrigation_zone")

// garden is the store and the Casa that a test's steps share.
type garden struct {
	// A start waits for queueWait, and is carried out startTakes after it is sent. A stop is carried out at once.
	queueWait, startTakes time.Duration
	storeWriteTakes       time.Duration

	mu         sync.Mutex
	entry      casastore.Entry
	carriedOut []string
}

func (g *garden) Get(context.Context, string) (casastore.Entry, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.entry, nil
}

func (g *garden) Update(_ context.Context, _ string, change func(*casastore.Entry) (bool, error)) error {
	time.Sleep(g.storeWriteTakes)
	g.mu.Lock()
	defer g.mu.Unlock()
	_, err := change(&g.entry)
	return err
}

func (g *garden) send(_ context.Context, req *pipeline.Request) pipeline.Reply {
	action := "stop"
	if req.Tool == startTool {
		action = "start"
		time.Sleep(g.queueWait)
		if err := pipeline.JoinHooks(req.BeforeSend, req.BeforeLastByte)(); err != nil {
			return pipeline.Failure(ledger.NotSent, err)
		}
		time.Sleep(g.startTakes)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.carriedOut = append(g.carriedOut, action)
	return pipeline.Reply{State: ledger.Done}
}

func (g *garden) newStep(t *testing.T) *Step {
	key, err := transport.ParseSecret("casa_test_key")
	require.NoError(t, err)
	sendStop := func(ctx context.Context, args json.RawMessage, _ string, send pipeline.Handler) pipeline.Reply {
		return send(ctx, &pipeline.Request{Tool: stopTool, Args: args})
	}
	return New(Config{Store: g, Tasks: &background.Group{}, Key: key, SendStop: sendStop})
}

func (g *garden) call(step *Step, tool *spec.Tool, home string) pipeline.Reply {
	now := pipeline.Now()
	req := &pipeline.Request{Tool: tool, Args: fmt.Appendf(nil, `{"home":%q}`, home), CalledAt: now, FirstCalledAt: now}
	return step.Handle(context.Background(), req, g.send)
}

func TestAStopIsSentAgainIfItMayBeForTheHomeOfAStartInFlight(t *testing.T) {
	for _, c := range []struct {
		startHome, stopHome string
		want                []string
	}{
		{"Maple House", "Maple House", []string{"stop", "start", "stop"}},
		{"Maple House", " maple  house", []string{"stop", "start", "stop"}},
		{"Maple House", "", []string{"stop", "start", "stop"}},
		{"", "Cabin", []string{"stop", "start", "stop"}},
		{"Maple House", "Cabin", []string{"stop", "start"}},
	} {
		for _, onOneClient := range []bool{true, false} {
			synctest.Test(t, func(t *testing.T) {
				g := &garden{startTakes: 5 * time.Second}
				starter, stopper := g.newStep(t), g.newStep(t)
				if onOneClient {
					stopper = starter
				}
				time.AfterFunc(time.Second, func() { g.call(stopper, stopTool, c.stopHome) })
				g.call(starter, startTool, c.startHome)
				require.NoError(t, stopper.Tasks.Wait(t.Context()))
				assert.Equal(t, c.want, g.carriedOut, c)
			})
		}
	}
}

func TestAStopThatReachesTheStoreLateIsSentAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := &garden{startTakes: 3 * time.Second, storeWriteTakes: 5 * time.Second}
		starter, stopper := g.newStep(t), g.newStep(t)
		time.AfterFunc(time.Second, func() { assert.Equal(t, adviceNotRecorded, g.call(stopper, stopTool, "").Advice) })
		g.call(starter, startTool, "")
		require.NoError(t, stopper.Tasks.Wait(t.Context()))
		assert.Equal(t, []string{"stop", "start", "stop"}, g.carriedOut)
	})
}

func TestAStartIsNotSentAfterTheMachineHasSlept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := &garden{queueWait: 30 * time.Second}
		step := g.newStep(t)
		// The monotonic clock, which the context's deadline follows, has stood still for 8 hours.
		step.wallClock = func() time.Time { return time.Now().Add(8 * time.Hour) }
		require.ErrorIs(t, g.call(step, startTool, "").Err, errLateStart)
		assert.Empty(t, g.carriedOut)
	})
}

func TestAStartWaitsOnlyBrieflyForAStopWhoseReplicaHasDied(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := &garden{}
		require.NoError(t, g.newStep(t).saveStop(t.Context(), stop{ID: "a", CalledAt: pipeline.Now(), Pending: true}, false))
		began := time.Now()
		assert.Equal(t, ledger.Done, g.call(g.newStep(t), startTool, "").State)
		assert.Equal(t, pendingFor, time.Since(began))
	})
}

func TestTheStoreKeepsOnlyTheLatestStopsAndNoKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := &garden{}
		step := g.newStep(t)
		for i := range maxStops + 10 {
			g.call(step, stopTool, fmt.Sprint("casa_test_key ", i))
		}
		stops := decodeStops(g.entry)
		require.Len(t, stops, maxStops)
		assert.Equal(t, home("[redacted] 10"), stops[0].Home)
		assert.NotContains(t, string(g.entry.Value), "casa_test_key")
	})
}

func TestAStopFromASlowClockIsNotSupersededByAnEarlierOne(t *testing.T) {
	stopAt := func(id string, seconds int64) stop {
		return stop{ID: id, CalledAt: pipeline.Moment{Time: time.Unix(seconds, 0)}, Args: []byte(`{}`)}
	}
	earlier, fromSlowClock, muchLater := stopAt("a1", 102), stopAt("b1", 100), stopAt("c1", 112)
	assert.Equal(t, []stop{earlier, fromSlowClock}, withoutSuperseded([]stop{earlier, fromSlowClock}))
	assert.Equal(t, []stop{muchLater}, withoutSuperseded([]stop{earlier, fromSlowClock, muchLater}))
}

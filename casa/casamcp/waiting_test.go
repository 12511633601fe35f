package casamcp_test

import (
	"context"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casamcp"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

const hostTimeout = time.Minute

// giveUp makes a call that the host cancels before its answer.
func giveUp(t *testing.T, session *mcp.ClientSession, params *mcp.CallToolParams, after time.Duration) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), after)
	defer cancel()
	_, err := session.CallTool(ctx, params)
	require.ErrorIs(t, err, context.DeadlineExceeded)
}

func limitFor(home *casatest.Server, wait time.Duration) {
	home.Inject(casatest.Fault{Status: http.StatusTooManyRequests, RetryAfter: wait})
}

func TestAWriteThatWouldWaitTooLongIsNotSent(t *testing.T) {
	for name, params := range map[string]*mcp.CallToolParams{"unasked": task("Gutters"), "approved": expense()} {
		t.Run(name, func(t *testing.T) {
			onEachProtocol(t, func(t *testing.T, protocol string) {
				home := sandbox(t)
				client := home.Client(casa.WithRateLimit(1, 50*time.Second))
				session := connect(t, asking(t, client), protocol, hostThatAnswers(yes))
				assertDone(t, call(t, session, task("Spend the quota")))

				assertFails(t, call(t, session, params), "not sent. It is safe to try again in 50s")
				time.Sleep(20 * time.Second)
				assert.Len(t, home.Activity(), 1)

				assertDone(t, call(t, session, params)) // 30 seconds are worth waiting for
				time.Sleep(time.Hour)
				assert.Len(t, home.Activity(), 2)
			})
		})
	}
}

func TestAWriteAfterAnApproversAnswerWaitsNoLonger(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		home := sandbox(t)
		limitFor(home, 50*time.Second)
		approve := func(context.Context, agent.Request) (bool, error) { return true, nil }
		tools := toolset(t, home.Client(), agent.WithApprover(approve))
		assertFails(t, call(t, connect(t, casamcp.NewServer(tools), newest, nil), expense()), "try again in 50s")
	})
}

func TestWaitsAfterA429AddUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		home := sandbox(t)
		limitFor(home, 30*time.Second)
		limitFor(home, 30*time.Second)
		session := connect(t, asking(t, home.Client()), newest, nil)
		assertFails(t, call(t, session, task("Gutters")), "try again in 30s")
		time.Sleep(time.Hour)
		assert.Empty(t, home.Activity())
	})
}

func TestAPersonsTimeDoesNotCountAsWaiting(t *testing.T) {
	onEachProtocol(t, func(t *testing.T, protocol string) {
		home := sandbox(t)
		think := func(ctx context.Context) error {
			time.Sleep(5 * time.Minute)
			limitFor(home, 30*time.Second)
			return ctx.Err()
		}
		slowHost := hostWith(func(ctx context.Context, _ *mcp.ElicitParams) *mcp.ElicitResult {
			_ = think(ctx)
			return yes
		})
		assertDone(t, call(t, connect(t, asking(t, home.Client()), protocol, slowHost), expense()))

		slowApprover := func(ctx context.Context, _ agent.Request) (bool, error) { return true, think(ctx) }
		withApprover := casamcp.NewServer(toolset(t, home.Client(), agent.WithApprover(slowApprover)))
		assertDone(t, call(t, connect(t, withApprover, protocol, nil), expense()))
		assert.Len(t, home.Activity(), 2)
	})
}

func TestACancelledWriteThatIsStillWaitingIsNeverSent(t *testing.T) {
	onEachProtocol(t, func(t *testing.T, protocol string) {
		home := sandbox(t)
		limitFor(home, 30*time.Second)
		giveUp(t, connect(t, asking(t, home.Client()), protocol, nil), task("Gutters"), 10*time.Second)
		time.Sleep(time.Hour)
		assert.Empty(t, home.Activity())
	})
}

func TestTheRetryOfASlowWriteGetsItsResult(t *testing.T) {
	onEachProtocol(t, func(t *testing.T, protocol string) {
		home := sandbox(t)
		session := connect(t, asking(t, home.Client()), protocol, nil)
		home.Inject(casatest.Fault{Delay: 90 * time.Second})
		giveUp(t, session, task("Gutters"), hostTimeout)

		res := call(t, session, task("Gutters"))
		assertDone(t, res)
		require.Len(t, home.Calls(), 1)
		assert.Contains(t, text(res), home.Records("task")[0].ID)
	})
}

func TestTheRetryOfASlowApprovedWriteGetsItsResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		home := sandbox(t)
		session := connect(t, asking(t, home.Client()), newest, manualHost())
		approved := answering(expense(), call(t, session, expense()).RequestState, yes)
		home.Inject(casatest.Fault{Delay: 110 * time.Second})
		giveUp(t, session, approved, hostTimeout)

		assertFails(t, call(t, session, approved), "may have happened") // after 40 seconds more
		res := call(t, session, approved)
		assertDone(t, res)
		require.Len(t, home.Calls(), 1)
		assert.Contains(t, text(res), home.Records("expense")[0].ID)
	})
}

func TestASlowCallReportsProgressIfAsked(t *testing.T) {
	onEachProtocol(t, func(t *testing.T, protocol string) {
		home := sandbox(t)
		var mu sync.Mutex
		var progress []float64
		session := connect(t, asking(t, home.Client()), protocol, &mcp.ClientOptions{
			ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
				mu.Lock()
				defer mu.Unlock()
				assert.Equal(t, "token", req.Params.ProgressToken)
				progress = append(progress, req.Params.Progress)
			},
		})
		home.Inject(casatest.Fault{Delay: 47 * time.Second, Times: 2})
		assertDone(t, call(t, session, task("Without a token")))
		read := &mcp.CallToolParams{Name: "list_tasks"}
		read.SetProgressToken("token")
		assertDone(t, call(t, session, read))
		time.Sleep(time.Minute)

		mu.Lock()
		defer mu.Unlock()
		assert.Equal(t, []float64{5, 10, 15, 20, 25, 30, 35, 40, 45}, progress)
	})
}

package nosso_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/nosso"
	"github.com/casa-sdk/casa-go/nosso/nossotest"
)

func TestStatusesAreTypedAndTheNextCallWorks(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		c := srv.Client()
		kinds := map[int]error{
			401: nosso.ErrUnauthorized, 403: nosso.ErrForbidden, 429: nosso.ErrRateLimited, 500: nil, 520: nil,
		}
		for status, kind := range kinds {
			srv.Inject(nossotest.Fault{Status: status, RetryAfter: time.Hour, Times: nossotest.Always})
			err := read(t.Context(), c)
			srv.ClearFaults()
			api := as[*nosso.APIError](t, err)
			assert.Equal(t, status, api.StatusCode)
			assert.Equal(t, time.Hour, api.RetryAfter)
			if kind != nil {
				require.ErrorIs(t, err, kind)
			}
			require.NotErrorIs(t, err, nosso.ErrOutcomeUnknown)
			if status == http.StatusTooManyRequests {
				require.ErrorIs(t, read(t.Context(), c), nosso.ErrRateLimited)
				time.Sleep(3 * time.Minute)
			}
			require.NoError(t, read(t.Context(), c))
		}
	})
}

func TestWrongTokenFailsTheHandshakeOnce(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		requests := 0
		err := tell(t.Context(), behind(t, srv, func(_ http.ResponseWriter, r *http.Request, _ rpc) bool {
			requests++
			r.Header.Del("Authorization")
			return false
		}))
		require.ErrorIs(t, err, nosso.ErrUnauthorized)
		require.NotErrorIs(t, err, nosso.ErrOutcomeUnknown)
		assert.Equal(t, 1, requests)
	})
}

func TestA429IsWaitedOutAndThereIsNoPacing(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		c, began := srv.Client(nosso.WithTimeout(time.Second)), time.Now()
		srv.Inject(nossotest.Fault{Status: 429, RetryAfter: 20 * time.Second, Times: 2})
		for range 70 {
			require.NoError(t, tell(t.Context(), c))
		}
		assert.Equal(t, 40*time.Second, time.Since(began))
		assert.Len(t, srv.Messages(), 70)
	})
}

func TestExpiredSessionGoesUnnoticed(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		c := srv.Client()
		for range 3 {
			var calls sync.WaitGroup
			for range 20 {
				calls.Go(func() { assert.NoError(t, tell(t.Context(), c)) })
			}
			calls.Wait()
			srv.ExpireSessions()
			synctest.Wait()
		}
		assert.Len(t, srv.Messages(), 60)
	})
}

func TestLostReplyIsAskedForAgain(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		c := srv.Client()
		srv.Inject(nossotest.Fault{LoseReply: true})
		srv.Inject(nossotest.Fault{LoseReply: true, Status: 502})
		require.NoError(t, tell(t.Context(), c))
		assert.Len(t, srv.Messages(), 1)

		// A later 401 does not undo the doubt about the first attempt.
		srv.Inject(nossotest.Fault{LoseReply: true})
		srv.Inject(nossotest.Fault{Status: 401, Times: nossotest.Always})
		err := tell(t.Context(), c)
		srv.ClearFaults()
		require.ErrorIs(t, err, nosso.ErrOutcomeUnknown)
		repeat := as[*nosso.CallError](t, err).Repeat
		require.ErrorContains(t, err, repeat.ClientMessageID)
		require.NoError(t, errOf(c.Tell(t.Context(), *repeat)))
		assert.Equal(t, []nosso.TellArgs{*repeat}, srv.Messages()[1:])
	})
}

func TestBrokenRepliesEndAndTheNextCallWorks(t *testing.T) {
	const asJSON, asSSE = "application/json", "text/event-stream"
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		for _, broken := range [][2]string{
			{asJSON, `{"jsonrpc":"2.0","id":`}, {asJSON, ``}, {asJSON, `{}`}, {"text/html", "<html>"},
			{asJSON, `{"jsonrpc":"2.0","id":"other","result":{}}`},
			{asJSON, `{"jsonrpc":"2.0","id":ID,"result":{}}`},
			{asJSON, `{"jsonrpc":"2.0","id":ID,"error":{"code":-32603,"message":"oops"}}`},
			{asSSE, ""}, {asSSE, "data: {\n\n"}, {asSSE, "id: 1\nretry: 999999999\n\n"}, {asSSE, "id: 1\n\n"},
		} {
			var breaking atomic.Bool
			c := behind(t, srv, func(w http.ResponseWriter, _ *http.Request, req rpc) bool {
				body := strings.Replace(broken[1], "ID", string(req.ID), 1)
				return breaking.Load() && req.Method == "tools/call" && reply(w, broken[0], body)
			})
			breaking.Store(true)
			assert.False(t, as[*nosso.CallError](t, read(t.Context(), c)).OutcomeUnknown, broken)
			require.ErrorIs(t, tell(t.Context(), c), nosso.ErrOutcomeUnknown, broken)
			breaking.Store(false)
			require.NoError(t, read(t.Context(), c), broken)
		}
	})
}

func TestRejectedArgumentsAreNotInDoubt(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		for code, message := range map[string]string{"-32602": "text is too long", "-32601": "no such method"} {
			err := tell(t.Context(), answering(t, srv, `"error":{"code":`+code+`,"message":"`+message+`"}`))
			require.ErrorIs(t, err, nosso.ErrInvalid)
			require.ErrorContains(t, err, message)
			require.NotErrorIs(t, err, nosso.ErrOutcomeUnknown)
		}
	})
}

func TestAnswersAreCapped(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		out := call(t, toolset(t, answering(t, srv, strings.Repeat(" ", 16<<20))), "", "list", `{}`)
		require.ErrorIs(t, out.Err, nosso.ErrAnswerTooLarge)
		assert.Contains(t, out.Text, "limit of 16 MiB. Do not retry the same call. Narrow the call with: place.")
	})
}

func TestSilentServerBlocksNothingForEver(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		for _, from := range []string{"server/discover", "tools/call"} {
			var silent atomic.Bool
			c := behind(t, srv, func(_ http.ResponseWriter, r *http.Request, req rpc) bool {
				silent.CompareAndSwap(false, req.Method == from)
				if silent.Load() {
					<-r.Context().Done()
				}
				return silent.Load()
			})
			began := time.Now()
			var calls sync.WaitGroup
			for range 3 {
				calls.Go(func() { assert.ErrorIs(t, read(t.Context(), c), context.DeadlineExceeded) })
			}
			calls.Wait()
			assert.LessOrEqual(t, time.Since(began), 2*time.Minute+5*time.Second, "one timeout, and closing the session")

			calls.Go(func() { assert.ErrorIs(t, read(t.Context(), c), nosso.ErrClosed) })
			synctest.Wait()
			require.NoError(t, c.Close())
			calls.Wait()
			assert.Less(t, time.Since(began), 3*time.Minute)
			require.ErrorIs(t, read(t.Context(), c), nosso.ErrClosed)
		}
	})
}

func TestOneCallersCancellationIsItsOwn(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		c := behind(t, srv, func(_ http.ResponseWriter, r *http.Request, _ rpc) bool {
			select {
			case <-time.After(2 * time.Second):
				return false
			case <-r.Context().Done():
				return true
			}
		})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		impatient := make(chan error)
		go func() { impatient <- tell(ctx, c) }()
		synctest.Wait()
		require.NoError(t, read(t.Context(), c))
		err := <-impatient
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.NotErrorIs(t, err, nosso.ErrOutcomeUnknown, "it ended in the handshake")

		ctx, cancel = context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.ErrorIs(t, tell(ctx, c), nosso.ErrOutcomeUnknown)
		require.NoError(t, read(t.Context(), c))
	})
}

func TestARedirectIsNamedAndNotFollowed(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		var target string
		err := read(t.Context(), behind(t, srv, func(w http.ResponseWriter, r *http.Request, _ rpc) bool {
			target = "http://" + r.Host + "/elsewhere?key=[redacted]"
			assert.NotEqual(t, "/elsewhere", r.URL.Path)
			http.Redirect(w, r, "/elsewhere?key="+srv.Token, http.StatusTemporaryRedirect)
			return true
		}))
		assert.Equal(t, http.StatusTemporaryRedirect, as[*nosso.APIError](t, err).StatusCode)
		assert.ErrorContains(t, err, `redirects to "`+target+`"`)
	})
}

func TestTokenIsNeverShown(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		var logged bytes.Buffer
		for _, member := range []string{
			`"error":{"code":-32603,"message":"TOKEN"}`, `TOKEN`,
			`"result":{"isError":true,"content":[{"type":"text","text":"TOKEN"}]}`,
			`"result":{"structuredContent":{"a":"TOKEN"}}`,
		} {
			logger := slog.New(slog.NewTextHandler(&logged, nil))
			c := answering(t, srv, strings.Replace(member, "TOKEN", srv.Token, 1), nosso.WithLogger(logger))
			res, err := c.Tell(t.Context(), nosso.TellArgs{Text: "segredo"})
			synctest.Wait()
			for _, v := range []any{c, res, err} {
				assert.NotContains(t, fmt.Sprintf("%v %+v %#v %s", v, v, v, v), srv.Token)
			}
		}
		assert.Contains(t, logged.String(), "tool=tell")
		assert.NotContains(t, logged.String(), srv.Token)
		assert.NotContains(t, logged.String(), "segredo")
	})
}

func TestRefusedResendLeavesTheDoubt(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		srv.Inject(nossotest.Fault{LoseReply: true})
		err := tell(t.Context(), behind(t, srv, func(w http.ResponseWriter, _ *http.Request, req rpc) bool {
			isResend := req.Method == "tools/call" && len(srv.Messages()) == 1
			return isResend && respond(w, req, `"result":{"isError":true,"content":[{"type":"text","text":"busy"}]}`)
		}))
		require.ErrorIs(t, err, nosso.ErrOutcomeUnknown)
		assert.Equal(t, "busy", as[*nosso.Refusal](t, err).Text)
	})
}

func TestStreamThatIsResumedForEverEnds(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		var events atomic.Int32
		c := behind(t, srv, func(w http.ResponseWriter, r *http.Request, req rpc) bool {
			wantsStream := req.Method == "tools/call" || r.Method == http.MethodGet
			return wantsStream && reply(w, "text/event-stream", fmt.Sprintf("id: %d\n\n", events.Add(1)))
		}, nosso.WithTimeout(10*time.Second))
		require.ErrorContains(t, read(t.Context(), c), "no answer")
		assert.Greater(t, events.Load(), int32(10))
	})
}

func TestStreamThatIsLeftOpenIsClosed(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		closed := make(chan time.Time, 1)
		require.NoError(t, read(t.Context(), behind(t, srv, func(w http.ResponseWriter, r *http.Request, req rpc) bool {
			if req.Method != "tools/call" {
				return false
			}
			reply(w, "text/event-stream", "data: "+response(req, `"result":{"structuredContent":{}}`)+"\n\n")
			w.(http.Flusher).Flush()
			<-r.Context().Done()
			closed <- time.Now()
			return true
		})))
		answered := time.Now()
		assert.Equal(t, time.Second, (<-closed).Sub(answered))
	})
}

func TestOneToolsFailuresCostOtherCallsNothing(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		c := srv.Client()
		srv.Inject(nossotest.Fault{Tool: "week", Status: 500, Times: nossotest.Always})
		var calls sync.WaitGroup
		for range 20 {
			calls.Go(func() {
				for range 20 {
					failed := errOf(c.Week(t.Context(), nosso.WeekArgs{})) != nil
					assert.True(t, failed)
					assert.NoError(t, read(t.Context(), c))
				}
			})
		}
		calls.Wait()
	})
}

func TestA400CanMeanAnExpiredSession(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		var hadSession atomic.Bool
		c := behind(t, srv, func(_ http.ResponseWriter, r *http.Request, _ rpc) bool {
			hadSession.CompareAndSwap(false, r.Header.Get("Mcp-Session-Id") != "")
			return false
		})
		srv.Inject(nossotest.Fault{Status: 400})
		err := read(t.Context(), c)
		if hadSession.Load() {
			require.NoError(t, err)
		} else {
			require.ErrorIs(t, err, nosso.ErrInvalid)
		}
	})
}

func TestReadSurvivesASessionThatEndsUnderIt(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		for _, during := range []string{"initialize", "notifications/initialized", "tools/call"} {
			for _, emptyReply := range []string{"", "application/json", "text/event-stream"} {
				var ended atomic.Bool
				c := behind(t, srv, func(w http.ResponseWriter, _ *http.Request, req rpc) bool {
					if req.Method != during || ended.Swap(true) {
						return false
					}
					srv.ExpireSessions()
					return emptyReply != "" && reply(w, emptyReply, "")
				})
				require.NoError(t, read(t.Context(), c), "%s, %s", during, emptyReply)
			}
		}
	})
}

func TestA401SaysWhyInOAuthsWords(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		for _, answer := range [][2]string{
			{"", `{"error":"invalid_token","error_description":"it expired on Monday"}`},
			{`Bearer error="invalid_token", error_description="it expired on Monday"`, ""},
		} {
			err := read(t.Context(), behind(t, srv, func(w http.ResponseWriter, _ *http.Request, _ rpc) bool {
				w.Header().Set("WWW-Authenticate", answer[0])
				w.WriteHeader(http.StatusUnauthorized)
				return reply(w, "application/json", answer[1])
			}))
			require.ErrorIs(t, err, nosso.ErrUnauthorized)
			assert.Contains(t, as[*nosso.APIError](t, err).Message, "it expired on Monday")
		}
	})
}

// The transport removes the token from a whole body, but it passes a stream on unread.
func TestTokenInAStreamIsNeverShown(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		streaming := func(member string) *nosso.Client {
			return behind(t, srv, func(w http.ResponseWriter, _ *http.Request, req rpc) bool {
				return req.Method == "tools/call" && reply(w, "text/event-stream", "data: "+response(req, member)+"\n\n")
			})
		}
		err := read(t.Context(), streaming(`"error":{"code":-32603,"message":"bad `+srv.Token+`"}`))
		require.ErrorContains(t, err, "bad [redacted]")

		for _, member := range []string{
			`"result":{"content":[{"type":"text","text":"` + srv.Token + `"}]}`,
			`"result":{"structuredContent":{"a":"` + srv.Token + `"}}`,
		} {
			res, err := streaming(member).List(t.Context(), nosso.ListArgs{})
			require.NoError(t, err)
			assert.Contains(t, string(res.Raw), "[redacted]")
			assert.NotContains(t, res.Text, srv.Token)
		}
	})
}

func TestABrokenReplyNamesItsCause(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		loginPage := behind(t, srv, func(w http.ResponseWriter, _ *http.Request, _ rpc) bool {
			return reply(w, "text/html", "<h1>Sign in</h1>")
		})
		require.ErrorContains(t, read(t.Context(), loginPage), "<h1>Sign in</h1>")

		stalledStream := behind(t, srv, func(w http.ResponseWriter, r *http.Request, req rpc) bool {
			if req.Method != "tools/call" {
				return false
			}
			reply(w, "text/event-stream", ": wait\n\n")
			w.(http.Flusher).Flush()
			<-r.Context().Done()
			return true
		})
		require.ErrorIs(t, read(t.Context(), stalledStream), context.DeadlineExceeded)
	})
}

func TestAMessageIsResentTwiceAfterAPause(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		var sentAfter []time.Duration
		began := time.Now()
		c := behind(t, srv, func(_ http.ResponseWriter, _ *http.Request, req rpc) bool {
			if req.Method == "tools/call" {
				sentAfter = append(sentAfter, time.Since(began))
			}
			return false
		})
		srv.Inject(nossotest.Fault{Status: http.StatusBadGateway, Times: nossotest.Always})
		require.ErrorIs(t, tell(t.Context(), c), nosso.ErrOutcomeUnknown)
		assert.Equal(t, []time.Duration{0, 500 * time.Millisecond, 1500 * time.Millisecond}, sentAfter)

		ctx, cancel := context.WithTimeout(t.Context(), 400*time.Millisecond)
		defer cancel()
		err := tell(ctx, c)
		require.ErrorIs(t, err, nosso.ErrOutcomeUnknown)
		require.ErrorIs(t, err, context.DeadlineExceeded, "the deadline came during the pause")

		sentAfter = nil
		srv.ClearFaults()
		srv.Inject(nossotest.Fault{Status: http.StatusBadGateway})
		srv.Inject(nossotest.Fault{Status: http.StatusTooManyRequests, RetryAfter: time.Hour})
		began = time.Now()
		require.ErrorIs(t, tell(t.Context(), c), nosso.ErrRateLimited)
		assert.Equal(t, 500*time.Millisecond, time.Since(began), "a long rate limit ends the resends at once")
	})
}

func TestAMessageMayTakeLongerThanARead(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		c := srv.Client()
		srv.Inject(nossotest.Fault{Delay: 4 * time.Minute, Times: nossotest.Always})
		require.NoError(t, tell(t.Context(), c))
		require.ErrorIs(t, read(t.Context(), c), context.DeadlineExceeded)
	})
}

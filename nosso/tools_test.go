package nosso_test

import (
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/nosso"
	"github.com/casa-sdk/casa-go/nosso/nossotest"
)

func TestReads(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		c, ctx := srv.Client(), t.Context()
		week, err := c.Week(ctx, nosso.WeekArgs{})
		require.NoError(t, err)
		assert.Equal(t, nosso.WeekOf(time.Now()), get(t, week.Week).ID)
		assert.True(t, get(t, week.Week).IsCurrent)
		assert.Len(t, get(t, week.Items), 1)
		assert.Len(t, get(t, week.Bands), 1)

		week, err = c.Week(ctx, nosso.WeekArgs{Week: " 2026-w53\n"})
		require.NoError(t, err)
		assert.JSONEq(t, `"2027-W01"`, string(get(t, week.Week).Next))
		assert.Empty(t, get(t, week.Items))

		questions, err := c.Questions(ctx, nosso.QuestionsArgs{})
		require.NoError(t, err)
		assert.Equal(t, "Quem leva à natação?", get(t, questions.Questions)[0].Title)
		questions, err = c.Questions(ctx, nosso.QuestionsArgs{Week: "2026-W43"})
		require.NoError(t, err)
		assert.Empty(t, get(t, questions.Questions))

		list, err := c.List(ctx, nosso.ListArgs{Place: nossotest.PlaceID})
		require.NoError(t, err)
		assert.Contains(t, string(list.Open), "Mercearia")

		list, err = c.List(ctx, nosso.ListArgs{Place: "nowhere"})
		require.NoError(t, err)
		assert.False(t, list.OK)
		assert.Contains(t, as[*nosso.Refusal](t, list.Err()).Text, "call list without one")
	})
}

func TestTell(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		var sent []string
		c := behind(t, srv, func(_ http.ResponseWriter, _ *http.Request, req rpc) bool {
			if req.Method == "tools/call" {
				sent = append(sent, string(req.Params.Arguments))
			}
			return false
		})
		about := nosso.TellContext{PersonID: nossotest.PersonID}
		first, err := c.Tell(t.Context(), nosso.TellArgs{Text: "olá", Context: about})
		require.NoError(t, err)
		assert.JSONEq(t, `{"clientMessageId":"`+first.Sent.ClientMessageID+`","at":"2000-01-01T00:00:00Z",
			"text":"olá","context":{"personId":"person-child"}}`, sent[0])

		again, err := c.Tell(t.Context(), first.Sent)
		require.NoError(t, err)
		assert.Equal(t, get(t, first.TurnID), get(t, again.TurnID))

		at := time.Date(2026, 10, 21, 10, 5, 0, 0, time.FixedZone("", -3*3600))
		require.NoError(t, errOf(c.Tell(t.Context(), nosso.TellArgs{Text: "olá", At: at})))
		assert.Contains(t, sent[2], `"at":"2026-10-21T13:05:00Z"`)
		assert.NotContains(t, sent[2], "context")
		assert.Len(t, srv.Messages(), 2)
	})
}

func TestInvalidArgumentsAreNotSent(t *testing.T) {
	c, err := nosso.NewClient("http://127.0.0.1:0", "a-token-that-is-unused")
	require.NoError(t, err)
	ctx := t.Context()
	both := nosso.TellContext{PersonID: "a", OccurrenceID: "b"}
	for want, err := range map[string]error{
		"2027 has weeks 01 to 52":  errOf(c.Week(ctx, nosso.WeekArgs{Week: "2027-W53"})),
		"2026 has weeks 01 to 53":  errOf(c.Questions(ctx, nosso.QuestionsArgs{Week: "2026-W00"})),
		"must be an ISO week":      errOf(c.Week(ctx, nosso.WeekArgs{Week: "2026-10"})),
		"place is not valid UTF-8": errOf(c.List(ctx, nosso.ListArgs{Place: "\xff"})),
		"text is required":         errOf(c.Tell(ctx, nosso.TellArgs{Text: " "})),
		"text is not valid UTF-8":  errOf(c.Tell(ctx, nosso.TellArgs{Text: "ol\xe1"})),
		"must be a UUID":           errOf(c.Tell(ctx, nosso.TellArgs{Text: "a", ClientMessageID: "1"})),
		"with its hyphens":         errOf(c.Tell(ctx, nosso.TellArgs{Text: "a", ClientMessageID: strings.Repeat("a", 32)})),
		"not both":                 errOf(c.Tell(ctx, nosso.TellArgs{Text: "a", Context: both})),
		"token is empty":           errOf(nosso.NewClient("https://nosso.test", "")),
		"must use https":           errOf(nosso.NewClient("http://nosso.test", "a")),
		"WithTimeout":              errOf(nosso.NewClient("https://nosso.test", "a", nosso.WithTimeout(-1))),
	} {
		require.ErrorIs(t, err, nosso.ErrInvalid, want)
		require.ErrorContains(t, err, want)
	}
}

func TestWeekOfCountsInSaoPaulo(t *testing.T) {
	assert.Equal(t, "2026-W53", nosso.WeekOf(time.Date(2027, 1, 4, 2, 59, 59, 0, time.UTC)))
	assert.Equal(t, "2027-W01", nosso.WeekOf(time.Date(2027, 1, 4, 3, 0, 0, 0, time.UTC)))
	assert.Equal(t, "2018-W02", nosso.WeekOf(time.Date(2018, 1, 8, 2, 0, 0, 0, time.UTC)), "in summer time")
}

func TestAnUnexpectedShapeFailsGetAndNotTheCall(t *testing.T) {
	text := func(s string) string { return `"result":{"content":[{"type":"text","text":` + strconv.Quote(s) + `}]}` }
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		for member, raw := range map[string]string{
			text(`{"questions":[{"name":"a","n":9007199254740993}]}`):  `{"questions":[{"name":"a","n":9007199254740993}]}`,
			text(`{"questions":{"open":[]},"week":{"id":"2026-W43"}}`): `{"questions":{"open":[]},"week":{"id":"2026-W43"}}`,
			text(`[1]`):            `[1]`,
			text(`Nothing today.`): `"Nothing today."`,
			`"result":{"content":[],"structuredContent":{"n":9007199254740993}}`: `{"n":9007199254740993}`,
		} {
			c := answering(t, srv, member)
			res, err := c.Questions(t.Context(), nosso.QuestionsArgs{})
			require.NoError(t, err)
			require.NoError(t, res.Err())
			assert.Equal(t, raw, string(res.Raw))
			require.Error(t, errOf(res.Questions.Get()), raw)

			week, err := c.Week(t.Context(), nosso.WeekArgs{})
			require.NoError(t, err)
			require.Error(t, errOf(week.Week.Get()), raw)
		}
	})
}

func TestWrapperSeesEachRequest(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		var seen countingTransport
		c := srv.Client(nosso.WithTransportWrapper(func(next http.RoundTripper) http.RoundTripper {
			seen.next = next
			return &seen
		}))
		require.NoError(t, read(t.Context(), c))
		before := seen.requests.Load()
		require.NoError(t, tell(t.Context(), c))
		assert.Equal(t, before+1, seen.requests.Load())
	})
}

type countingTransport struct {
	next     http.RoundTripper
	requests atomic.Int32
}

func (c *countingTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	c.requests.Add(1)
	return c.next.RoundTrip(r)
}

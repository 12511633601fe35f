package agenttest

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa/casatest"
)

func expense(amount int) toolCall {
	return toolCall{"create_expense", fmt.Sprintf(`{"amount":%d,"category":"repairs","files":["receipt.txt"]}`, amount)}
}

func cardFor(t *testing.T, h host, call toolCall) string {
	out, err := h.call(t.Context(), call)
	require.NoError(t, err)
	require.NotEmpty(t, out.Card, out.Text)
	return out.Card
}

// atOnce sends three requests to each replica.
func atOnce(t *testing.T, send func(i int) (outcome, error)) []outcome {
	outcomes := make([]outcome, 3*replicaCount)
	var all sync.WaitGroup
	for i := range outcomes {
		all.Go(func() {
			var err error
			outcomes[i], err = send(i)
			assert.NoError(t, err)
		})
	}
	all.Wait()
	return outcomes
}

func approveAtOnce(t *testing.T, h host, call toolCall, card string) []outcome {
	return atOnce(t, func(int) (outcome, error) { return h.click(t.Context(), call, card, true) })
}

func assertAllSay(t *testing.T, outcomes []outcome, isError bool, want string) {
	t.Helper()
	for _, out := range outcomes {
		assert.Equal(t, isError, out.IsError, out.Text)
		assert.Contains(t, out.Text, want)
	}
}

func assertOneWrite(t *testing.T, c *cluster, kind string, outcomes []outcome) {
	t.Helper()
	require.Len(t, c.home.Calls(), 1)
	assertAllSay(t, outcomes, false, c.home.Records(kind)[0].ID)
}

func TestConcurrentClicksSendOneWrite(t *testing.T) {
	onEachHost(t, func(t *testing.T, c *cluster, h host) {
		card := cardFor(t, h, expense(240))
		c.home.Inject(casatest.Fault{Delay: 300 * time.Millisecond}) // so that the others find it under way
		assertOneWrite(t, c, "expense", approveAtOnce(t, h, expense(240), card))
		assert.True(t, c.home.Calls()[0].OwnerConfirmed)
	})
}

func TestEveryoneLearnsWhoWonBetweenYesAndNo(t *testing.T) {
	onEachHost(t, func(t *testing.T, c *cluster, h host) {
		for round := range 20 {
			call, before := expense(100+round), len(c.home.Calls())
			card := cardFor(t, h, call)
			outcomes := atOnce(t, func(i int) (outcome, error) { return h.click(t.Context(), call, card, i < round%9) })
			if len(c.home.Calls()) == before {
				assertAllSay(t, outcomes, true, "Not sent")
				continue
			}
			require.Len(t, c.home.Calls(), before+1)
			assertAllSay(t, outcomes, false, c.home.Records("expense")[before].ID)
		}
	})
}

func TestConcurrentRepeatsMakeOneRecord(t *testing.T) {
	onEachHost(t, func(t *testing.T, c *cluster, h host) {
		c.home.Inject(casatest.Fault{Delay: 300 * time.Millisecond})
		assertOneWrite(t, c, "task", atOnce(t, func(int) (outcome, error) {
			return h.call(t.Context(), toolCall{"create_task", `{"title":"Clear the gutters"}`})
		}))
	})
}

func TestACardAndItsOutcomeOutliveEveryReplica(t *testing.T) {
	onEachHost(t, func(t *testing.T, c *cluster, h host) {
		card := cardFor(t, h, expense(240))
		for range 2 {
			c.restart()
			assertOneWrite(t, c, "expense", approveAtOnce(t, h, expense(240), card))
		}
		require.Len(t, c.home.Files(), 1)
		assert.Equal(t, "paid in full", string(c.home.Files()[0].Data))
	})
}

func clickAndDie(t *testing.T, c *cluster, h host, at moment) (card string) {
	card = cardFor(t, h, expense(240))
	c.killAt.Store(at)
	_, err := h.click(t.Context(), expense(240), card, true)
	require.ErrorContains(t, err, "Bad Gateway")
	c.fill()
	return card
}

func TestAKillBeforeSendingLetsTheNextClickSend(t *testing.T) {
	onEachHost(t, func(t *testing.T, c *cluster, h host) {
		card := clickAndDie(t, c, h, beforeSending)
		require.Empty(t, c.home.Calls())
		assertOneWrite(t, c, "expense", approveAtOnce(t, h, expense(240), card))
	})
}

func TestAKillBeforeTheAnswerSendsNothingAgain(t *testing.T) {
	onEachHost(t, func(t *testing.T, c *cluster, h host) {
		card := clickAndDie(t, c, h, beforeAnswer)
		assertAllSay(
			t,
			atOnce(t, func(i int) (outcome, error) { return h.click(t.Context(), expense(240), card, i%2 == 0) }),
			true,
			"may have happened",
		)
		assert.Len(t, c.home.Calls(), 1)
		assert.Len(t, c.home.Records("expense"), 1)
	})
}

package agent_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa/agent"
)

func TestALongReasonForADenialIsShortened(t *testing.T) {
	ts := toolset(t, sandbox(t).Client(), agent.WithDeferredApproval())
	req := ask(t, ts, "create_expense", expense)
	out, err := ts.DeclineWithReason(t.Context(), req.ID, strings.Repeat("#", 20_000))
	require.NoError(t, err)
	assert.InDelta(t, 1000, strings.Count(out.Text, "#"), 10)
}

func TestTheInstructionsListOnlyFiftyFiles(t *testing.T) {
	folder := fstest.MapFS{}
	for i := range 60 {
		folder[fmt.Sprintf("%02d.pdf", i)] = &fstest.MapFile{Data: []byte("%PDF-1.7")}
	}
	instructions := toolset(t, sandbox(t).Client(), agent.WithoutApproval(), agent.WithFiles(folder)).Instructions()
	assert.Equal(t, 50, strings.Count(instructions, ".pdf"))
	assert.Contains(t, instructions, "and more")
}

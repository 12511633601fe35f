package casamcp_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casamcp"
)

func TestEachSessionGetsTheInstructionsOfItsDay(t *testing.T) {
	onEachProtocol(t, func(t *testing.T, protocol string) {
		tools := toolset(t, sandbox(t).Client(), agent.WithLocation(time.UTC))
		server := casamcp.NewServer(tools)
		for _, today := range []string{"2000-01-01", "2000-01-02"} {
			hello := connect(t, server, protocol, nil).InitializeResult()
			assert.Equal(t, "casa", hello.ServerInfo.Name)
			assert.True(t, strings.HasPrefix(hello.Instructions, tools.Instructions()), hello.Instructions)
			assert.Contains(t, hello.Instructions, today)
			time.Sleep(24 * time.Hour)
		}
	})
}

func TestNameAndInstructionsOfYourOwn(t *testing.T) {
	onEachProtocol(t, func(t *testing.T, protocol string) {
		tools := toolset(t, sandbox(t).Client())
		server := casamcp.NewServer(tools, casamcp.WithName("cabin"),
			casamcp.WithInstructions("First."), casamcp.WithInstructions("Second."))
		hello := connect(t, server, protocol, nil).InitializeResult()
		assert.Equal(t, "cabin", hello.ServerInfo.Name)
		assert.Contains(t, hello.Instructions, "First.\nSecond.\n"+tools.Instructions())
	})
}

func receipts(n int) agent.Option {
	folder := fstest.MapFS{}
	for i := range n {
		folder[fmt.Sprintf("2026/Água e saneamento, fatura %02d.pdf", i)] = &fstest.MapFile{}
	}
	return agent.WithFiles(folder)
}

func TestInstructionsAlwaysFitAndKeepTheDate(t *testing.T) {
	onEachProtocol(t, func(t *testing.T, protocol string) {
		client := sandbox(t).Client(casa.WithHome("Maple House"))
		for _, own := range []string{
			"Be brief.", strings.Repeat("long ", 1000), strings.Repeat("A short line.\n", 1000),
		} {
			for _, files := range []int{2, 60} {
				tools := toolset(t, client, agent.WithDeferredApproval(), agent.WithLocation(time.UTC), receipts(files))
				session := connect(t, casamcp.NewServer(tools, casamcp.WithInstructions(own)), protocol, nil)
				got := session.InitializeResult().Instructions
				assert.LessOrEqual(t, len(got), 2048)
				for _, want := range []string{
					"Today is Saturday, 2000-01-01", "Maple House", "may have happened", "Call read_instructions",
				} {
					assert.Contains(t, got, want)
				}
				if own == "Be brief." {
					rules, names, _ := strings.Cut(tools.Instructions(), "These files")
					assert.Contains(t, got, rules)
					assert.Equal(t, files == 2, strings.Contains(got, names))
					assert.Equal(t, files == 2, strings.Contains(got, ".pdf"), "a list is whole or absent")
				}
				complete := call(t, session, &mcp.CallToolParams{Name: casamcp.InstructionsTool})
				assert.Equal(t, own+"\n"+tools.Instructions(), text(complete))
			}
		}
	})
}

func TestAToolGivesTodaysDateAndTheFiles(t *testing.T) {
	onEachProtocol(t, func(t *testing.T, protocol string) {
		home := sandbox(t)
		session := connect(t, casamcp.NewServer(toolset(t, home.Client(), receipts(50))), protocol, nil)
		time.Sleep(48 * time.Hour)
		res := call(t, session, &mcp.CallToolParams{Name: "read_instructions"})
		assertDone(t, res)
		assert.Contains(t, text(res), "Today is Monday, 2000-01-03")
		assert.Contains(t, text(res), "2026/Água e saneamento, fatura 49.pdf")
		assert.Empty(t, home.Calls())
	})
}

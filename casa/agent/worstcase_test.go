package agent_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

// BenchmarkWorstArguments times the refusal of arguments that are within the size limit, and made to be slow.
func BenchmarkWorstArguments(b *testing.B) {
	srv := casatest.NewServer(casatest.WithInMemory())
	defer srv.Close()
	folder := fstest.MapFS{}
	var emptyFields strings.Builder
	for i := range 12_000 {
		folder[fmt.Sprintf("recibo-%d-água.pdf", i%1000)] = &fstest.MapFile{Data: []byte("%PDF")}
		fmt.Fprintf(&emptyFields, `"%04x":[],`, i)
	}
	ts := must(agent.NewToolset(srv.Client(), agent.WithoutApproval(), agent.WithFiles(folder)))
	for _, tc := range []struct{ name, tool, args string }{
		{"deep", "create_task", `{"title":` + strings.Repeat("[", 9990) + strings.Repeat("]", 9990) + `}`},
		{"wide", "create_task", `{"title":[` + strings.Repeat("[[]],", 50_000) + `0]}`},
		{"escapes", "create_task", `{"description":"` + strings.Repeat(`\ud83d\ude00`, 20_000) + `"}`},
		{"clear", "update_task", `{` + emptyFields.String() + `"clear":[` + strings.Repeat(`"zzzz",`, 18_000) + `"z"]}`},
		{"file", "create_task", `{"title":"a","files":["` + strings.Repeat("\ufdfa", 80_000) + `"]}`},
	} {
		b.Run(tc.name, func(b *testing.B) {
			require.LessOrEqual(b, len(tc.args), agent.MaxArgumentBytes)
			for b.Loop() {
				require.Equal(b, agent.StatusNotSent, must(ts.Call(b.Context(), tc.tool, []byte(tc.args))).Status)
			}
		})
	}
}

package main

import (
	"github.com/firebase/genkit/go/ai"

	"github.com/casa-sdk/casa-go/casa/agent"
)

// genkitTools returns the toolset's tools as Genkit's, for use with [checkedByCasa].
// A call that needs a person interrupts the run with its request's ID.
func genkitTools(tools *agent.Toolset) (refs []ai.ToolRef) {
	for _, t := range append(tools.Tools(), agent.Tool{Name: unknownTool}) {
		refs = append(refs, ai.NewTool(t.Name, t.Description, func(ctx *ai.ToolContext, args any) (string, error) {
			out, err := tools.CallDecoded(ctx, t.Name, args)
			if out.Pending != nil {
				return "", ctx.Interrupt(&ai.InterruptOptions{Metadata: map[string]any{"request": out.Pending.ID}})
			}
			return out.Text, err
		}))
	}
	return refs
}

// requestID returns the ID of the request that an interrupt awaits.
func requestID(interrupt *ai.Part) string {
	metadata, _ := ai.InterruptAs[map[string]string](interrupt)
	return metadata["request"]
}

package casamcp

import (
	"context"
	"encoding/json"
	"time"

	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// stopLookupTimeout is how long a call that stops irrigation waits to read its request from the store. After that,
// the call continues without the stored request.
const stopLookupTimeout = time.Second

// actsOutsideCasa reports whether a tool changes more than Casa's records. Only the irrigation tools do.
func actsOutsideCasa(tool agent.Tool) bool { return tool.Physical }

// runnerFor returns the runner for a tool.
func runnerFor(tools *agent.Toolset, tool agent.Tool) runner {
	usual := storeRunner{tools, tool}
	if tool.Physical && spec.Lookup(tool.Name).StopsWater {
		return stopRunner{usual}
	}
	return usual
}

// stopRunner is the runner of the tool that stops irrigation, which must work while the store is down. It therefore
// uses the toolset's Prepare and Run, because Call and Approve need the store.
type stopRunner struct{ storeRunner }

func (r stopRunner) call(ctx context.Context, args json.RawMessage) agent.Output {
	if !r.tool.Deferred {
		return r.storeRunner.call(ctx, args)
	}
	pending, err := r.tools.Prepare(ctx, r.tool.Name, args)
	if err != nil {
		return r.notSent(err.Error())
	}
	return agent.Output{Pending: &pending}
}

// find rebuilds the request from the call's arguments, so that it does not depend on the store. If the store does
// have a request with that ID, find returns the stored one, so that an earlier decision about it still applies. It
// reports false if the stored request has a different tool or different arguments.
func (r stopRunner) find(ctx context.Context, id string, args json.RawMessage) (agent.Request, bool) {
	// Both steps can wait for a slow store, so they run at the same time.
	lookup := make(chan agent.Request, 1)
	go func() {
		ctx, cancel := context.WithTimeout(ctx, stopLookupTimeout)
		defer cancel()
		stored, _ := r.tools.Request(ctx, id)
		lookup <- stored
	}()
	rebuilt, err := r.tools.Prepare(ctx, r.tool.Name, args)
	stored := <-lookup

	if err != nil {
		return agent.Request{}, false
	}
	if stored.ID == "" {
		return rebuilt, true
	}
	sameStop := requestState(id, stored.Tool, stored.Args) == requestState(id, rebuilt.Tool, rebuilt.Args)
	return stored, sameStop
}

func (r stopRunner) approve(ctx context.Context, pending agent.Request) agent.Output {
	out, _ := r.tools.Run(ctx, pending)
	return out
}

func (r stopRunner) notSent(why string) agent.Output {
	const warning = " The water may still be on: say that they can turn it off in the Casa app or at the controller."
	return r.storeRunner.notSent(why + warning)
}

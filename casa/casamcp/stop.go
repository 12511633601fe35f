package casamcp

import (
	"context"
	"encoding/base64"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// A stop of the water must work while the store does not. So its whole request
// travels in the form's state, and a yes runs it from there. A host that forges
// one gains nothing, since it could as well tick the box.

// carryMark comes between the state and the request that it carries.
const carryMark = "~"

func (h handler) stopsWater() bool {
	tool := spec.Lookup(h.tool.Name)
	return tool != nil && tool.StopsWater
}

func (h handler) askToStop(ctx context.Context, req *mcp.CallToolRequest) *mcp.CallToolResult {
	pending, err := h.tools.Prepare(ctx, h.tool.Name, req.Params.Arguments)
	if err != nil {
		return failure("Not sent: " + err.Error())
	}
	return h.ask(ctx, req, &pending)
}

// carry returns what to add to the state of a form for that request.
func (h handler) carry(pending *agent.Request) string {
	if !h.stopsWater() {
		return ""
	}
	encoded, _ := json.Marshal(pending) // a request always encodes
	return carryMark + base64.RawURLEncoding.EncodeToString(encoded)
}

// uncarry returns the stop that a state carries, and for any other tool a request that has only the ID.
func (h handler) uncarry(id, carried string) (pending agent.Request, ok bool) {
	if !h.stopsWater() {
		return agent.Request{ID: id}, carried == ""
	}
	encoded, err := base64.RawURLEncoding.DecodeString(carried)
	ok = err == nil && json.Unmarshal(encoded, &pending) == nil
	// Version 1 has no expiry, and would stay in the store for ever.
	return pending, ok && pending.ID == id && pending.Tool == h.tool.Name && pending.Version > 1
}

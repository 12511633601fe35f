package casamcp

import (
	"encoding/json"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/casa-sdk/casa-go/casa/agent"
)

// The form has a box to tick, because some hosts accept a form without fields by themselves.
const (
	formField  = "approve"
	formSchema = `{"type":"object","required":["` + formField + `"],"properties":{"` + formField +
		`":{"type":"boolean","title":"Yes, do this","description":"Nothing is sent to Casa unless this is on.","default":false}}}`
)

func form(pending *agent.Request) *mcp.ElicitParams {
	return &mcp.ElicitParams{Mode: "form", Message: "Allow this in Casa?\n\n" + pending.Summary, RequestedSchema: json.RawMessage(formSchema)}
}

// verdict is what became of a form.
type verdict struct {
	yes, no bool
	// undecided tells the model why there is neither.
	undecided string
}

const askAgain = " That is neither a yes nor a no. Tell the user, and call again only if they still want it."

// judge reads an answer by the meanings that the MCP specification gives its actions.
func judge(answer *mcp.ElicitResult) verdict {
	if answer == nil {
		return unanswered("it sent none")
	}
	switch answer.Action {
	case "accept":
		if answer.Content[formField] == true {
			return verdict{yes: true}
		}
		return verdict{undecided: "the approval form was submitted without its box ticked. The person may have missed the box, " +
			"or the MCP host may have submitted the form without showing it." + askAgain}
	case "decline":
		return verdict{no: true}
	case "cancel":
		return verdict{undecided: "the approval form was dismissed without a choice." + askAgain}
	}
	return unanswered("unknown action " + answer.Action)
}

func unanswered(cause string) verdict {
	return verdict{undecided: fmt.Sprintf("the MCP host gave no valid answer to the approval form (%.200q), and may not have shown it to anyone.", cause) + askAgain}
}

// answersInRetry reports whether the host speaks a protocol in which it repeats a call with the form's answer.
func answersInRetry(req *mcp.CallToolRequest) bool {
	version, _ := req.Params.Meta[mcp.MetaKeyProtocolVersion].(string)
	return version >= "2026-07-28"
}

// cannotAsk returns why no form can reach this host's user, or "" if one can.
func cannotAsk(req *mcp.CallToolRequest) string {
	switch caps := req.ClientCapabilities(); {
	case caps == nil && !answersInRetry(req): // only a session would have kept them
		return fmt.Sprintf("this server cannot ask for it: it runs stateless, and under MCP protocol %.20s a form needs a session. "+
			"Its operator can turn sessions on, or a host with protocol 2026-07-28 can be used.", req.ProtocolVersion())
	case caps == nil || caps.Elicitation == nil || caps.Elicitation.Form == nil && caps.Elicitation.URL != nil:
		return "this MCP host cannot ask for it (it has no form elicitation)."
	}
	return ""
}

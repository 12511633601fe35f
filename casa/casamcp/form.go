package casamcp

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/casa-sdk/casa-go/casa/agent"
)

// firstSessionlessProtocol is the first version of MCP that has no sessions. Versions are dates, and sort as text.
const firstSessionlessProtocol = "2026-07-28"

// formSchema has a box to tick, because some hosts accept a form that has no fields without showing it.
const formSchema = `{"type": "object", "required": ["approve"], "properties": {
	"approve": {
		"type": "boolean", "default": false,
		"title": "Yes, do this", "description": "Nothing is sent to Casa unless this is on."
	},
	"reason": {
		"type": "string",
		"title": "Or say why not", "description": "If you write here, nothing is sent and the assistant reads why."
	}
}}`

func form(pending agent.Request) *mcp.ElicitParams {
	return &mcp.ElicitParams{
		Mode:            "form",
		Message:         "Allow this in Casa?\n\n" + pending.Summary,
		RequestedSchema: json.RawMessage(formSchema),
	}
}

// formAnswer is an approval, a denial, or neither.
type formAnswer struct {
	approved, denied bool
	reason           string // the person's own words, in a denial
	explanation      string // for the model, unless the call was approved
}

func noDecision(why string) formAnswer {
	const advice = " That is neither an approval nor a denial. " +
		"Tell the user, and call again only if they still want it."
	return formAnswer{explanation: why + advice}
}

func invalidAnswer(cause string) formAnswer {
	return noDecision(fmt.Sprintf("the MCP host gave no valid answer to the approval form (%.200q).", cause))
}

// readAnswer interprets a form's result, with the meanings that the MCP specification gives its actions.
func readAnswer(answer *mcp.ElicitResult) formAnswer {
	if answer == nil {
		return invalidAnswer("it sent none")
	}
	reason, _ := answer.Content["reason"].(string)
	reason = strings.TrimSpace(reason)
	switch {
	case answer.Action == "cancel":
		return noDecision("the approval form was dismissed without a choice.")
	case answer.Action != "accept" && answer.Action != "decline":
		return invalidAnswer("unknown action " + answer.Action)
	case answer.Action == "decline" || reason != "":
		// A person who ticks the box and also writes a correction has not approved the call as it stands.
		explanation := fmt.Sprintf("%v. Their reason, if any: %.1000q", agent.ErrDeclined, reason)
		return formAnswer{denied: true, reason: reason, explanation: explanation}
	case answer.Content["approve"] == true:
		return formAnswer{approved: true}
	}
	return noDecision("the approval form was submitted without its box ticked. The person may have missed the box.")
}

// repeatsCallWithAnswer reports whether the host's protocol answers a form by repeating the call with the answer.
// Older protocols keep the call open, and answer over the session.
func repeatsCallWithAnswer(req *mcp.CallToolRequest) bool {
	version, _ := req.Params.Meta[mcp.MetaKeyProtocolVersion].(string)
	return version >= firstSessionlessProtocol
}

// whyNoForm tells the model why no form can reach this host's user. It returns "" if one can.
func (h handler) whyNoForm(req *mcp.CallToolRequest) string {
	capabilities := req.ClientCapabilities()
	// An older host states its capabilities only once, so they are unknown without a session.
	if capabilities == nil && !repeatsCallWithAnswer(req) {
		return fmt.Sprintf("this server cannot ask for it: it runs stateless, and under MCP protocol %.20s a form "+
			"needs a session. Tell the user that its operator can turn sessions on, or that a host with protocol "+
			"%s works.", req.ProtocolVersion(), firstSessionlessProtocol)
	}
	if !showsForms(capabilities) {
		return "this MCP host cannot ask for it (it has no form elicitation). Tell the user what to change: " +
			h.noFormsAdvice
	}
	return ""
}

func showsForms(capabilities *mcp.ClientCapabilities) bool {
	if capabilities == nil || capabilities.Elicitation == nil {
		return false
	}
	// In MCP, an elicitation capability that names no mode means forms.
	modes := capabilities.Elicitation
	return modes.Form != nil || modes.URL == nil
}

package nosso

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/casa-sdk/casa-go/internal/transport"
)

// TellArgs holds the arguments of [Client.Tell].
type TellArgs struct {
	// ClientMessageID is a UUID. Leave it empty to get a new one. If the server
	// has seen the ID before, it returns its first answer and records nothing.
	ClientMessageID string `json:"clientMessageId,omitzero"`
	// At is when the message was said. Leave it zero for now. The server takes
	// "today" in the text to mean this time's date in São Paulo.
	At      time.Time   `json:"at,omitzero"`
	Text    string      `json:"text"` // required, in Portuguese
	Context TellContext `json:"context,omitzero"`
}

// TellContext is what a message is about. Set at most one field.
type TellContext struct {
	OccurrenceID string `json:"occurrenceId,omitzero"` // one occurrence of an activity
	PersonID     string `json:"personId,omitzero"`
}

// TellResult is the result of [Client.Tell].
type TellResult struct {
	Result
	Sent    TellArgs // the message that was sent, with its ID and time filled in
	Message json.RawMessage
	TurnID  Field[string]
	Reply   json.RawMessage // the house's answer
}

// Tell sends a message or a question to the house, which is the service's
// assistant for the household, and returns its reply.
//
// If the reply is lost, Tell resends the message with the same ID and time, up to
// twice. The server records it only once. If the resends fail or are refused, the
// error matches [ErrOutcomeUnknown], and its [CallError].Repeat is safe to send later.
func (c *Client) Tell(ctx context.Context, args TellArgs) (*TellResult, error) {
	if args.ClientMessageID == "" {
		args.ClientMessageID = uuid.NewString()
	}
	if args.At.IsZero() {
		args.At = time.Now().Truncate(time.Millisecond)
	}
	args.At = args.At.UTC()

	call := c.newCall(tellTool)
	call.message = &args
	res, err := call.run(ctx, args, args.check())
	if err != nil {
		return nil, err
	}
	fields := res.fields()
	return &TellResult{
		Result:  res,
		Sent:    args,
		Message: fields["message"],
		TurnID:  Field[string]{Raw: fields["turnId"]},
		Reply:   fields["reply"],
	}, nil
}

// check returns an error if the message cannot be sent. Its ID and time must be filled in.
func (a TellArgs) check() error {
	// The uuid package also accepts other spellings, which have other lengths.
	isStandardUUID := uuid.Validate(a.ClientMessageID) == nil && len(a.ClientMessageID) == len(uuid.Nil.String())
	switch {
	case strings.TrimSpace(a.Text) == "":
		return transport.Invalid("text is required")
	case !isStandardUUID:
		return transport.Invalid("clientMessageId must be a UUID with its hyphens, or empty for a new one")
	case a.At.Year() < 0 || a.At.Year() > 9999:
		return transport.Invalid("at must be in a year of four digits")
	case a.Context.OccurrenceID != "" && a.Context.PersonID != "":
		return transport.Invalid("context takes an occurrenceId or a personId, not both")
	}
	return cmp.Or(checkUTF8("text", a.Text), checkUTF8("context", a.Context.OccurrenceID+a.Context.PersonID))
}

// checkUTF8 refuses text that is not valid UTF-8, which encoding/json would silently change.
func checkUTF8(name, text string) error {
	if !utf8.ValidString(text) {
		return transport.Invalid("%s is not valid UTF-8", name)
	}
	return nil
}

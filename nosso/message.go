package nosso

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/casa-sdk/casa-go/internal/toolcall"
	"github.com/casa-sdk/casa-go/internal/transport"
	"github.com/casa-sdk/casa-go/internal/visible"
)

// messageIDNamespace is the UUID namespace of [messageID].
var messageIDNamespace = uuid.MustParse("b7d0c6a2-52c1-4f0e-8a39-6f1d94e3c7b5")

// messageID derives a message's ID from the call's ID and the message's content.
// The derivation must never change, or a retry after an upgrade would be recorded
// as a second message. The UUID is marked as version 4, which every validator accepts.
func messageID(callID string, message TellArgs) string {
	var name []byte
	for _, part := range []string{callID, message.Text, message.Context.OccurrenceID, message.Context.PersonID} {
		name = fmt.Appendf(name, "%d:%s", len(part), part)
	}
	return uuid.NewHash(sha256.New(), messageIDNamespace, name, 4).String()
}

// tell handles a model's call of tell, which is either a new message or a retry. See [messageHistory].
func (c *modelCall) tell(ctx context.Context, args map[string]any) Output {
	message, err := c.newMessage(args)
	if err != nil {
		return notSent(err)
	}

	history := &c.toolset.client.history
	record, busy := history.acquire(c.id, message)
	for busy != nil {
		select {
		case <-busy:
		case <-ctx.Done():
			// The identical call that this one waited for may still send the message.
			history.giveUp(record)
			return outcomeUnknown(transport.ContextError(ctx))
		}
		if record.denial != nil {
			return declined(record.denial) // The person is not asked again about a retry.
		}
		record, busy = history.acquire(c.id, message)
	}

	isRetry := record.state != messageUnsent
	defer history.release(record, isRetry)
	if isRetry {
		return c.retry(ctx, record)
	}
	return c.approveAndSend(ctx, record)
}

// newMessage returns the checked message in a model's arguments, with its ID and time.
func (c *modelCall) newMessage(args map[string]any) (TellArgs, error) {
	if strings.TrimSpace(c.id) == "" {
		err := transport.Invalid("the application gave this call no ID, and tell needs one")
		return TellArgs{}, toolcall.HostError{Err: err}
	}
	message, err := readMessage(args)
	if err != nil {
		return TellArgs{}, err
	}
	message.ClientMessageID = messageID(c.id, message)
	// The time is taken before the approval, so that a long wait cannot change what "tomorrow" means.
	message.At = time.Now().Truncate(time.Millisecond)
	if c.toolset.approver != nil {
		if err := checkVisible(forApprover(message)); err != nil {
			return TellArgs{}, err
		}
	}
	return message, message.check()
}

// forApprover returns what an approver is shown, which is everything that the model chose.
func forApprover(message TellArgs) string {
	switch {
	case message.Context.OccurrenceID != "":
		return fmt.Sprintf("%s\n[About the occurrence %q]", message.Text, message.Context.OccurrenceID)
	case message.Context.PersonID != "":
		return fmt.Sprintf("%s\n[About the person %q]", message.Text, message.Context.PersonID)
	}
	return message.Text
}

// checkVisible refuses text with characters that could hide part of it from an approver.
func checkVisible(text string) error {
	for line := range strings.SplitSeq(text, "\n") {
		if escaped := visible.Escape(line); escaped != line {
			return transport.Invalid(
				"a person could not see all of the message: write it without what is escaped here: %.300s", escaped)
		}
	}
	return nil
}

// approveAndSend sends a new message, unless a person denies approval.
func (c *modelCall) approveAndSend(ctx context.Context, record *messageRecord) Output {
	if ctx.Err() != nil {
		return notSent(transport.ContextError(ctx))
	}
	err := c.toolset.approve(ctx, record.message)
	if errors.Is(err, ErrDeclined) {
		record.denial = err
		return declined(err)
	}
	if err != nil {
		return approverFailed(err)
	}

	record.state = messageInDoubt // This is set first, so that it also holds after a panic.
	out := c.send(ctx, record)
	if out.Status == StatusNotSent || out.Status == StatusRefused {
		record.state = messageUnsent
	}
	return out
}

// approve returns nil if the message may be sent. For a denial, the error matches [ErrDeclined].
func (ts *Toolset) approve(ctx context.Context, message TellArgs) error {
	if ts.noApproval {
		return nil
	}
	approved, err := ts.approver(ctx, forApprover(message))
	if err == nil && !approved {
		return ErrDeclined
	}
	return err
}

// retry returns the answer to a message that was sent before. If that answer
// was lost, it resends the message under the same ID, which the server records only once.
// It does not resend on a later day, when the household would read yesterday's "today".
func (c *modelCall) retry(ctx context.Context, record *messageRecord) Output {
	if record.state == messageAnswered {
		return c.toolset.answered(record.answer).asRepeat()
	}
	if day := dateInSaoPaulo(record.message.At); day != dateInSaoPaulo(time.Now()) {
		return tooLateToRetry(day)
	}
	out := c.send(ctx, record)
	switch out.Status {
	case StatusDone:
		return out.asRepeat()
	case StatusUnknown:
		return out
	}
	// This attempt failed, but the server may have recorded the earlier one.
	return outcomeUnknown(&CallError{Tool: tellTool, OutcomeUnknown: true, Repeat: new(record.message), Err: out.Err})
}

// send sends the record's message. If the server accepts it, the answer is kept in the record.
func (c *modelCall) send(ctx context.Context, record *messageRecord) Output {
	c.reachedClient = true
	res, err := c.toolset.client.Tell(ctx, record.message)
	if errors.Is(err, ErrOutcomeUnknown) {
		return outcomeUnknown(err)
	}
	if err != nil {
		return failed(err)
	}
	if res.OK {
		record.state, record.answer = messageAnswered, &res.Result
	}
	return c.toolset.answered(&res.Result)
}

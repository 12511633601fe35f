package nosso

import (
	"context"
	"errors"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/casa-sdk/casa-go/internal/transport"
)

const (
	// maxRetries is how many times a call is retried after an expired session or a message's lost reply.
	maxRetries = 2
	// firstResendDelay is the wait before a message whose reply was lost is resent. It doubles for the next retry.
	firstResendDelay = 500 * time.Millisecond
)

var errPanicked = errors.New("the call ended in a panic")

// call is one use of a tool, or one listing of the tools. It may take several sessions and requests.
type call struct {
	client  *Client
	tool    string
	message *TellArgs // nil for a read

	observation    *transport.Observation
	report         transport.Report // the totals of its requests
	maybeDelivered bool             // whether some attempt may have reached the server and got no answer
}

func (c *Client) newCall(tool string) *call { return &call{client: c, tool: tool} }

func (c *call) isMessage() bool { return c.message != nil }

// inDoubt reports whether the call is a message that the server may have recorded.
func (c *call) inDoubt() bool { return c.isMessage() && c.maybeDelivered }

// run calls the tool and reports the call to the observers. If argsErr is not
// nil, the arguments are invalid, and the call fails with it without being sent.
func (c *call) run(ctx context.Context, args any, argsErr error) (res Result, err error) {
	event := CallEvent{Service: serviceName, Tool: c.tool, Writes: c.isMessage()}
	if c.isMessage() {
		event.CorrelationID = c.message.ClientMessageID
	}
	ctx, c.observation = c.client.transport.Observe(ctx, event, args)

	// Every return replaces this error, so the observers see it only after a panic.
	err = &CallError{Tool: c.tool, OutcomeUnknown: c.isMessage(), Repeat: c.message, Err: errPanicked}
	defer func() {
		c.observation.End(transport.CallEnd{
			Report:        c.report,
			CorrelationID: event.CorrelationID,
			Refused:       err == nil && !res.OK,
			Answer:        []byte(res.Text),
			Err:           err,
		})
	}()

	if argsErr != nil {
		return Result{}, &CallError{Tool: c.tool, Err: c.client.transport.Key.Error(argsErr)}
	}
	res, sendErr := c.sendWithRetries(ctx, args)
	if sendErr != nil {
		return Result{}, &CallError{
			Tool:           c.tool,
			OutcomeUnknown: c.inDoubt(),
			RetryAfter:     c.report.RetryAfter,
			Repeat:         c.message,
			Err:            c.client.transport.Key.Error(sendErr),
		}
	}
	return res, nil
}

// sendWithRetries sends the call, and sends it again if its session had expired
// or if it is a message whose reply was lost. Resending a message is safe,
// because the server records each message ID only once.
func (c *call) sendWithRetries(ctx context.Context, args any) (Result, error) {
	rejectedBefore := false
	for retries := 0; ; retries++ {
		res, sessionEnded, err := c.attempt(ctx, args)
		if err == nil && !res.OK && c.inDoubt() {
			// The server refused the resend, but it may have recorded the attempt whose reply was lost.
			return Result{}, res.Err()
		}
		if err == nil {
			return res, nil
		}
		mustStop := retries == maxRetries || ctx.Err() != nil || c.client.isClosed()
		if mustStop {
			return Result{}, err
		}

		if rejectsCaller(err) {
			// A 401 or 403 may mean only that the session has expired. If a new session gets one too, the server is
			// rejecting the token itself.
			if !sessionEnded || rejectedBefore {
				return Result{}, err
			}
			rejectedBefore = true
		}
		if sessionEnded {
			continue
		}
		if !c.inDoubt() {
			return Result{}, err
		}
		select {
		case <-time.After(firstResendDelay << retries):
		case <-c.client.lifetime.Done():
		case <-ctx.Done():
			return Result{}, errors.Join(err, transport.ContextError(ctx))
		}
	}
}

// attempt sends the call once. With an error, sessionEnded says that the
// session seems to be what failed, so that the call may work in a new one.
func (c *call) attempt(ctx context.Context, args any) (res Result, sessionEnded bool, err error) {
	s, err := c.connect(ctx)
	if err != nil {
		return Result{}, s != nil && s.expired, err
	}
	effect := transport.Harmless
	if c.isMessage() {
		effect = transport.Writes
	}
	var answer *mcp.CallToolResult
	tracker, err := c.track(ctx, s, effect, func(ctx context.Context) (err error) {
		answer, err = c.request(ctx, s.mcp, args)
		return err
	})
	if err == nil {
		res, err = c.readResult(answer)
	}
	if err == nil {
		return res, false, nil
	}
	if rejectsArguments(err) {
		return Result{}, false, transport.Invalid("%w", err)
	}
	c.maybeDelivered = c.maybeDelivered || tracker.maybeDelivered

	wasClosed := errors.Is(err, mcp.ErrConnectionClosed)
	sessionIsSuspect := ctx.Err() == nil && !errors.Is(err, ErrRateLimited)
	if sessionIsSuspect {
		retiredByAnotherCall := !c.client.retire(s)
		closedBeforeUse := retiredByAnotherCall && wasClosed && !tracker.maybeDelivered
		if closedBeforeUse {
			// The session was closed before this call could use it, so this does not count as a retry.
			return c.attempt(ctx, args)
		}
	}
	readWasCutOff := !c.isMessage() && tracker.wasCutOff(err)
	return Result{}, wasClosed || isExpiredSession(err) || readWasCutOff, err
}

func (c *call) request(ctx context.Context, s *mcp.ClientSession, args any) (*mcp.CallToolResult, error) {
	if c.tool == toolsList {
		return listTools(ctx, s)
	}
	return s.CallTool(ctx, &mcp.CallToolParams{Name: c.tool, Arguments: args})
}

// rejectsArguments reports whether err is a JSON-RPC error which says that the server did not run the tool.
func rejectsArguments(err error) bool {
	rpcErr, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && (rpcErr.Code == jsonrpc.CodeInvalidParams || rpcErr.Code == jsonrpc.CodeMethodNotFound)
}

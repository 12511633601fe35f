package simulation

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/casa-sdk/casa-go/casa/agent"
)

// origin is how an [agent.Request] was made.
type origin string

const (
	deferred    origin = "a deferred call"
	prepared    origin = "Prepare"
	withNoStore origin = "Prepare on a client with no store"
	version1    origin = "v0.1.0"
	approver    origin = "an approver"
)

// proposal is a call that a person is to be asked about.
type proposal struct {
	tool     string
	args     string
	origin   origin
	expiry   time.Duration // zero for the default
	withFile bool
}

// approvalCard is a request that is shown to a person.
type approvalCard struct {
	proposal
	request agent.Request
	madeBy  *apiCall
	shownAt time.Duration
}

func (c *approvalCard) String() string { return fmt.Sprintf("the card of #%d", c.madeBy.number) }

// wasShown is false if the call failed before it asked its approver.
func (c *approvalCard) wasShown() bool { return c.shownAt > 0 }

// toolset returns a toolset for the proposal's tool that asks for approval in that way.
func (p proposal) toolset(proc *process, approval agent.Option) *agent.Toolset {
	return proc.toolset(p.tool, p.options(approval)...)
}

func (p proposal) options(approval agent.Option) []agent.Option {
	opts := []agent.Option{approval}
	if p.expiry > 0 {
		opts = append(opts, agent.WithExpiry(p.expiry))
	}
	if p.withFile {
		opts = append(opts, agent.WithAttachments(receipts[0]))
	}
	return opts
}

// propose makes a card, and shows it. It returns nil if the call that makes the card fails.
func (w *world) propose(rng random, proposed proposal) *approvalCard {
	card := &approvalCard{proposal: proposed}
	card.madeBy = w.do(rng, job{
		name:    fmt.Sprintf("%s makes a card for %s %s", proposed.origin, proposed.tool, proposed.args),
		subject: proposed,
		run: func(ctx context.Context, proc *process) report {
			request, err := proposed.makeRequest(ctx, proc)
			if err != nil {
				return reportOfError(err)
			}
			card.request = request
			return report{status: agent.StatusPending}
		},
	})
	if card.madeBy.status != agent.StatusPending {
		return nil
	}
	w.show(card)
	return card
}

func (w *world) show(card *approvalCard) {
	card.shownAt = w.now()
	request := card.request
	w.log(card.madeBy, "  the card expires in %v, with the notice %.50q", time.Until(request.ExpiresAt), request.Notice)
}

// approverJob is a model's call on a toolset with an approver. The approver fills in the card,
// calls onShown, waits for a person, and then gives that answer.
func (w *world) approverJob(rng random, card *approvalCard, answer button, onShown func()) job {
	return job{
		name:              fmt.Sprintf("a model calls %s %s, and the approver will %s", card.tool, card.args, answer),
		subject:           cardClick{card, answer},
		mayOutlastContext: true, // The SDK cannot hurry the approver.
		run: func(ctx context.Context, proc *process) report {
			call := proc.callOf(ctx)
			ask := func(_ context.Context, request agent.Request) (bool, error) {
				card.request, card.madeBy = request, call
				w.show(card)
				onShown()
				w.pause(rng)
				proc.waitUntilThawed()
				w.log(call, "  the approver answers")
				call.decidedAt = w.now()
				return answer == approve, nil
			}
			tools := card.toolset(proc, agent.WithApprover(ask))
			return reportOfOutput(tools.Call(ctx, card.tool, json.RawMessage(card.args)))
		},
	}
}

func (p proposal) makeRequest(ctx context.Context, proc *process) (agent.Request, error) {
	args, approval := json.RawMessage(p.args), agent.WithDeferredApproval()
	switch p.origin {
	case version1:
		return version1Request(p.tool, args), nil
	case withNoStore:
		tools := must(agent.NewToolset(proc.newClient(), p.options(approval)...))
		return tools.Prepare(ctx, p.tool, args)
	case prepared:
		return p.toolset(proc, approval).Prepare(ctx, p.tool, args)
	}
	output, _ := p.toolset(proc, approval).Call(ctx, p.tool, args)
	if output.Pending == nil {
		return agent.Request{}, output.Err
	}
	return *output.Pending, nil
}

// version1Request returns what v0.1.0 would have saved. The names in args must be sorted.
func version1Request(tool string, args json.RawMessage) agent.Request {
	r := agent.Request{Version: 1, ID: uuid.NewString(), Tool: tool, Args: args, Summary: tool, Confirm: true}
	sum := sha256.Sum256(must(json.Marshal([]any{r.Version, r.ID, r.Tool, r.Home, r.Args, r.Summary, r.Confirm})))
	r.Digest = hex.EncodeToString(sum[:])
	return r
}

// button is a method of [agent.Toolset] that decides a request.
type button string

const (
	approve  button = "Approve"
	run      button = "Run"
	decline  button = "Decline"
	withdraw button = "Withdraw"
)

// cardClick is a person's answer to a card, given through a button or through an approver.
type cardClick struct {
	card   *approvalCard
	button button
}

func (c cardClick) approves() bool { return c.button == approve || c.button == run }

// approval returns a click that approves the card. Only Run takes a request that the store may never have seen.
func (c *approvalCard) approval(rng random) cardClick {
	if c.origin == deferred && rng.percent(75) || c.origin == approver && rng.percent(40) {
		return cardClick{c, approve}
	}
	return cardClick{c, run}
}

func (c cardClick) job() job {
	return job{
		name:    fmt.Sprintf("%s of %v", c.button, c.card),
		subject: c,
		run: func(ctx context.Context, proc *process) report {
			tools, request := c.card.toolset(proc, agent.WithDeferredApproval()), c.card.request
			switch c.button {
			case approve:
				return reportOfOutput(tools.Approve(ctx, request.ID))
			case decline:
				return reportOfOutput(tools.Decline(ctx, request.ID))
			case withdraw:
				return reportOfOutput(tools.Withdraw(ctx, request.ID))
			}
			return reportOfOutput(tools.Run(ctx, request))
		},
	}
}

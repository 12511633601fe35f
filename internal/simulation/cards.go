package simulation

import (
	"errors"
	"strings"
	"time"

	"github.com/casa-sdk/casa-go/casa/agent"
)

const (
	repairArgs         = `{"amount":240,"category":"repairs","payee":"Ana"}`
	repairArgsWithFile = `{"amount":240,"category":"repairs","files":["receipt-0.pdf"],"payee":"Ana"}`
)

func newProposal(rng random) proposal {
	proposed := proposal{tool: "create_expense", args: repairArgs, origin: pick(rng, deferred, deferred, prepared)}
	proposed.expiry = pick(rng, 30*time.Second, agent.DefaultExpiry, agent.DefaultExpiry, 7*24*time.Hour)
	if proposed.origin == deferred && rng.percent(30) {
		proposed.args, proposed.withFile = repairArgsWithFile, true
	}
	return proposed
}

// cardRun is a schedule in which people answer cards for one proposal.
type cardRun struct {
	*world
	proposal
	denialPercent int  // the chance that an answer is a denial
	slow          bool // people sometimes take days
	respelled     bool // a model sometimes adds a trailing space
	cards         []*approvalCard
}

// startCards has several people answer one card, which the store may never have seen.
func startCards(w *world, rng random) (finish func()) {
	r := &cardRun{world: w, proposal: newProposal(rng), denialPercent: pick(rng, 0, 25, 50), slow: rng.percent(20)}
	switch rng.IntN(10) {
	case 0, 1:
		r.proposal = proposal{tool: r.tool, args: repairArgs, origin: pick(rng, withNoStore, version1)}
	case 2:
		r.proposal = proposal{tool: taskTool, args: reminderArgs, origin: prepared}
	case 3, 4, 5:
		r.origin = approver
	}
	w.spawn(rng, func(rng random) {
		if r.args == reminderArgs && rng.percent(50) {
			r.slow = true
			w.do(rng, modelCall{kind: reminder, copy: 1}.job(rng)) // The card then repeats this call.
		}
		if r.origin == approver {
			r.askApprover(rng, rng.between(1, 3))
		} else {
			r.showCard(rng, rng.between(2, 4))
		}
	})
	return func() { r.finish(rng) }
}

// startDuplicateCards has people answer several cards for the same write, at the same time or over days.
func startDuplicateCards(w *world, rng random) (finish func()) {
	r := &cardRun{world: w, proposal: newProposal(rng), denialPercent: pick(rng, 0, 0, 25, 50), slow: rng.percent(20)}
	r.respelled = rng.percent(25)
	if rng.percent(35) {
		r.expiry = pick(rng, agent.DefaultExpiry, 7*24*time.Hour)
		w.spawn(rng, r.answerOverDays)
		return func() { r.finish(rng) }
	}
	for range rng.between(2, 3) {
		w.spawn(rng, func(rng random) {
			r.wait(rng)
			if rng.percent(20) {
				r.askApprover(rng, rng.between(0, 1))
			} else {
				r.showCard(rng, rng.between(1, 2))
			}
		})
	}
	return func() { r.finish(rng) }
}

// nextProposal returns the proposal as a model spells it this time.
func (r *cardRun) nextProposal(rng random) proposal {
	proposed := r.proposal
	if r.respelled && rng.percent(50) {
		proposed.args = strings.Replace(proposed.args, `"Ana"`, `"Ana "`, 1)
	}
	return proposed
}

// add keeps a card for the rules, unless it is nil.
func (r *cardRun) add(card *approvalCard) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if card != nil {
		r.cards = append(r.cards, card)
	}
}

func (r *cardRun) wait(rng random) {
	r.pause(rng)
	if r.slow && rng.percent(35) {
		time.Sleep(r.longPause(rng))
	}
}

// chooseButton returns that approving button, or sometimes one that denies.
func (r *cardRun) chooseButton(rng random, approval button) button {
	if rng.percent(r.denialPercent) {
		return pick(rng, decline, withdraw)
	}
	return approval
}

func (r *cardRun) clickOn(rng random, card *approvalCard) {
	chosen := r.chooseButton(rng, card.approval(rng).button)
	r.do(rng, cardClick{card, chosen}.job())
}

// showCard makes a card, and has that many people click on it.
func (r *cardRun) showCard(rng random, people int) {
	if card := r.propose(rng, r.nextProposal(rng)); card != nil {
		r.share(rng, card, people)
	}
}

// askApprover makes a call on a toolset with an approver. The host also shows the approver's request
// to that many other people, who click on it before or after the approver answers.
func (r *cardRun) askApprover(rng random, people int) {
	card := &approvalCard{proposal: r.nextProposal(rng)}
	card.origin = approver
	answer := approve
	if rng.percent(r.denialPercent) {
		answer = decline
	}
	r.do(rng, r.approverJob(rng, card, answer, func() { r.share(rng, card, people) }))
}

// share has that many people click on a card, once or twice each.
func (r *cardRun) share(rng random, card *approvalCard, people int) {
	r.add(card)
	for range people {
		r.spawn(rng, func(rng random) {
			for range rng.between(1, 2) {
				r.wait(rng)
				r.clickOn(rng, card)
			}
		})
	}
}

// answerOverDays makes cards and clicks on them one at a time, while entries of the store expire.
func (r *cardRun) answerOverDays(rng random) {
	for range rng.between(4, 8) {
		r.pause(rng)
		if rng.percent(50) {
			time.Sleep(r.longPause(rng))
			r.deleteExpired()
		}
		if len(r.cards) == 0 || rng.percent(50) {
			r.add(r.propose(rng, r.nextProposal(rng)))
		} else {
			r.clickOn(rng, pick(rng, r.cards...))
		}
	}
}

func (r *cardRun) finish(rng random) {
	r.settleAll(rng)
	for _, card := range r.cards {
		r.finishCard(rng, card)
	}
	if len(r.cards) > 0 && rng.percent(25) { // A chat's buttons still work when the store has forgotten the request.
		time.Sleep(rng.duration(24*time.Hour, 10*24*time.Hour))
		r.deleteExpired()
		card := pick(rng, r.cards...)
		for range rng.between(1, 2) {
			r.clickOn(rng, card)
		}
	}

	for _, card := range r.cards {
		r.checkCard(card)
	}
	r.checkDuplicateCards()
	for call := range callsOf[proposal](r.world) {
		r.checkNotSent(call)
	}
}

// finishCard approves a card once more. That must be done, unless the card was rightly closed or has expired.
func (w *world) finishCard(rng random, card *approvalCard) {
	wasDenied := false
	for _, click := range callsOf[cardClick](w) {
		if click.card == card && !click.approves() {
			wasDenied = true
		}
	}
	click := card.approval(rng)
	if card.origin == approver {
		click.button = run // The store may have failed to take the request.
	}
	last := w.do(rng, click.job())
	expired := w.expiredBy(card, last.ended+maxSkew)
	switch {
	case last.status == agent.StatusDone:
	case last.status == agent.StatusRefused && last.repeat:
	case wasDenied && isDenial(last.err):
	case expired && errors.Is(last.err, agent.ErrExpired):
	case last.status == agent.StatusUnknown && w.mayBeForgotten(card, last.ended):
	default:
		w.fail("a card cannot finish", "%v: %v", last, last.report)
	}
}

func isDenial(err error) bool {
	return errors.Is(err, agent.ErrDeclined) || errors.Is(err, agent.ErrWithdrawn)
}

func (w *world) expiredBy(card *approvalCard, at time.Duration) bool {
	return card.origin != version1 && at >= card.request.ExpiresAt.Sub(w.began)
}

// mayBeForgotten reports whether the store may lack an expired request. It keeps one for an hour after its expiry.
func (w *world) mayBeForgotten(card *approvalCard, at time.Duration) bool {
	if card.origin == withNoStore || card.origin == approver {
		return w.expiredBy(card, at+maxSkew) // The store may never have had it.
	}
	return w.expiredBy(card, at+maxSkew-time.Hour)
}

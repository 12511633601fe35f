package simulation

import (
	"errors"
	"time"

	"github.com/casa-sdk/casa-go/casa/agent"
)

// clickOf returns the click that sent a write, or the zero value if no click did.
func clickOf(write *httpAttempt) cardClick {
	click, _ := write.call.subject.(cardClick)
	return click
}

func (w *world) checkCard(card *approvalCard) {
	writes := w.storedWrites(func(write *httpAttempt) bool { return clickOf(write).card == card })
	if len(writes) > 1 {
		w.fail("a write is made twice", "%v, by %v and %v", card, writes[0].call, writes[1].call)
	}
	for _, write := range writes {
		switch {
		case !clickOf(write).approves():
			w.fail("a write is made without approval", "%v", write.call)
		case w.expiredBy(card, write.call.decidedAt-maxSkew):
			w.fail("an expired card is sent", "%v", write.call)
		case card.withFile != (len(write.Files) == 1) || card.request.Confirm != write.Confirmed:
			w.fail("a write differs from its card", "%v", write.call)
		}
	}

	// A click may report the write of a duplicate card.
	allWrites := w.storedWrites(func(*httpAttempt) bool { return true })
	for call, click := range callsOf[cardClick](w) {
		if click.card != card {
			continue
		}
		w.checkDone(call, allWrites)
		w.checkNotSent(call)
		for _, write := range writes {
			if call.status == agent.StatusNotSent {
				w.checkClickNotSent(card, call, write)
			}
			if call.status == agent.StatusDone && call.ended < write.call.decidedAt {
				w.fail("a card that was done is sent again", "%v, after %v", write.call, call)
			}
		}
	}
}

// checkClickNotSent judges a click that says "not sent" about a card whose write Casa has stored.
func (w *world) checkClickNotSent(card *approvalCard, click *apiCall, write *httpAttempt) {
	// The store keeps a request for a day after its approval, or longer if it expires later.
	forgotten := w.mayBeForgotten(card, click.ended) && click.ended > write.call.decidedAt+24*time.Hour
	switch {
	case forgotten:
		w.fail("a forgotten request that ran is reported as not sent", "%v, after %v", click, write.call)
	case isDenial(click.err) || errors.Is(click.err, agent.ErrExpired):
		w.fail("a write is made despite a denial or an expiry", "%v, although %v said: %v", write.call, click, click.err)
	case write.sentAt < max(click.decidedAt, click.lastStoreUse):
		// An approval that is sent after this click last read the store counts as a new one.
		w.fail("a click says not sent, but another has sent it", "%v, after %v", click, write.call)
	case write.call.ended < click.decidedAt:
		w.fail("a click says not sent, but an earlier approval sends it later", "%v, after %v", click, write.call)
	}
}

// checkDuplicateCards allows a second record only if its card had a notice of the first, or came long after it.
func (w *world) checkDuplicateCards() {
	isDeliberate := func(card *approvalCard, other *httpAttempt) bool {
		return card.request.Notice != "" || card.shownAt > other.arrivesAt+repeatWindow-maxSkew
	}
	writes := w.storedWrites(func(write *httpAttempt) bool { return clickOf(write).card != nil })
	for i, second := range writes {
		for _, first := range writes[:i] {
			firstCard, secondCard := clickOf(first).card, clickOf(second).card
			if firstCard != secondCard && !isDeliberate(firstCard, second) && !isDeliberate(secondCard, first) {
				w.fail("duplicate cards make two records", "%v and %v", first.call, second.call)
			}
		}
	}
}

package simulation

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/casa-sdk/casa-go/casa/agent"
)

// repeatWindow is how long after a write the toolset takes an identical call for a repeat.
const repeatWindow = 10 * time.Minute

const reminderArgs = `{"title":"Bleed the radiators"}`

// modelWrite is one write, with the ways in which a model may spell its arguments.
type modelWrite struct {
	tool      string
	spellings []string
}

var (
	reminder          = &modelWrite{taskTool, []string{reminderArgs}}
	respelledReminder = &modelWrite{taskTool, []string{reminderArgs, `{"title":"Bleed the radiators "}`}}
	respelledVisit    = &modelWrite{"create_calendar_event", []string{
		`{"title":"Plumber","starts_at":"2000-03-01T15:00:00Z"}`,
		`{"title":"Plumber","starts_at":"2000-03-01T12:00:00-03:00"}`,
	}}
	respelledReceipts = &modelWrite{"create_expense", []string{
		`{"amount":240,"category":"repairs","files":["receipt-0.pdf","receipt-1.pdf"]}`,
		`{"amount":240,"category":"repairs","files":["receipt-1.pdf","receipt-0.pdf"]}`,
	}}
)

// modelCall is a model's call that needs no approval. Calls that are equal must make one record between them.
type modelCall struct {
	kind *modelWrite
	copy int // above 1, the model asks for another identical record
}

func (m modelCall) job(rng random) job {
	tool, args := m.kind.tool, pick(rng, m.kind.spellings...)
	if m.copy > 1 {
		args = fmt.Sprintf(`%s,"copy":%d}`, strings.TrimSuffix(args, "}"), m.copy)
	}
	opts := []agent.Option{agent.WithoutApproval()}
	if m.kind == respelledReceipts {
		opts = append(opts, agent.WithAttachments(receipts[:2]...))
	}
	return job{
		name:    fmt.Sprintf("a model calls %s %s", tool, args),
		subject: m,
		run: func(ctx context.Context, proc *process) report {
			return reportOfOutput(proc.toolset(tool, opts...).Call(ctx, tool, json.RawMessage(args)))
		},
	}
}

func (p *process) toolset(tool string, opts ...agent.Option) *agent.Toolset {
	return must(agent.NewToolset(p.client, append(opts, agent.WithTools(tool))...))
}

// startRepeats has models make the same call in bursts, between which entries of the store expire.
func startRepeats(w *world, rng random) (finish func()) {
	kind := pick(rng, reminder, reminder, reminder, respelledReminder, respelledVisit, respelledReceipts)
	copies := pick(rng, 1, 1, 1, 2)
	model := func(rng random) {
		for range rng.between(1, 2) {
			w.pause(rng)
			w.do(rng, modelCall{kind, rng.between(1, copies)}.job(rng))
		}
	}
	w.spawn(rng, func(rng random) {
		for burst := range rng.between(1, 2) {
			if burst > 0 {
				time.Sleep(time.Minute)
				time.Sleep(w.longPause(rng))
			}
			for range rng.between(1, 3) {
				w.spawn(rng, model)
			}
		}
	})

	return func() {
		w.settleAll(rng)
		time.Sleep(repeatWindow + time.Minute)
		if call := w.mustFinish(rng, modelCall{kind, 1}.job(rng)); call.repeat {
			w.fail("a new call is taken for a repeat", "%v", call)
		}
		for i := range copies {
			w.checkRepeats(modelCall{kind, i + 1})
		}
	}
}

func (w *world) checkRepeats(repeated modelCall) {
	writes := w.storedWrites(func(write *httpAttempt) bool { return write.call.subject == repeated })
	for i := 1; i < len(writes); i++ {
		first, second := writes[i-1], writes[i]
		gap := second.arrivesAt - first.arrivesAt
		switch {
		case gap < repeatWindow-maxSkew:
			w.fail("a repeat is sent", "%v, %v after %v", second.call, gap, first.call)
		case first.fault != noFault && !w.settledBefore(first, second.sentAt):
			w.fail("a repeat of a write in doubt is sent", "%v after %v", second.call, first.call)
		}
	}
	for call, subject := range callsOf[modelCall](w) {
		if subject == repeated {
			w.checkNotSent(call)
			w.checkDone(call, writes)
		}
	}
}

// settledBefore reports whether an operator had begun to settle that write by then.
func (w *world) settledBefore(write *httpAttempt, at time.Duration) bool {
	for call, found := range callsOf[verdict](w) {
		if found.correlationID == write.CorrelationID && call.began < at {
			return true
		}
	}
	return false
}

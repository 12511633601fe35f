package ledger

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// moves maps each state in which an event applies to the state that follows. In any other state, it must not apply.
type moves = map[State]State

var okAnswer = []byte(`{"ok":true}`)

// reportOf returns the event in which the entry's own sender reports that state.
func reportOf(state State) func(Write) Event {
	return func(current Write) Event { return report{Write{State: state, Sender: current.Sender}} }
}

// outdated returns the write as it was read before its latest change.
func outdated(current Write) Write {
	current.version = "older"
	return current
}

func TestEveryEventInEveryState(t *testing.T) {
	first := &Write{State: Done, Tool: "create_task"}
	cases := map[string]struct {
		tool  string // if set, the entry is a change by Ensure with this tool
		event func(current Write) Event
		want  moves
	}{
		"claim to send": {
			event: func(w Write) Event { return claim{Write{State: Sending}, w} },
			want:  moves{NotSent: Sending},
		},
		"claim to wait": {
			event: func(w Write) Event { return claim{Write{State: Waiting}, w} },
			want:  moves{NotSent: Waiting},
		},
		"claim for a change, after the first write": {
			event: func(w Write) Event { return claim{Write{State: Sending, First: first}, w} },
			want:  moves{NotSent: Sending, Done: Sending},
		},
		"claim for a change, after an update": {
			tool:  "update_task",
			event: func(w Write) Event { return claim{Write{State: Sending, First: first}, w} },
			want:  moves{NotSent: Sending, Done: Sending, InDoubt: Sending},
		},
		"claim for a change, after an attachment": {
			tool:  "attach_file",
			event: func(w Write) Event { return claim{Write{State: Sending, First: first}, w} },
			want:  moves{NotSent: Sending, Done: Sending},
		},
		"claim that was planned on an older entry": {
			event: func(w Write) Event { return claim{Write{State: Sending, First: first}, outdated(w)} },
		},
		"report Waiting": {
			event: reportOf(Waiting),
			want:  moves{Waiting: Waiting, Sending: Waiting, InDoubt: Waiting},
		},
		"report Sending": {
			event: reportOf(Sending),
			want:  moves{Waiting: Sending, Sending: Sending},
		},
		"report NotSent": {
			event: reportOf(NotSent),
			want:  moves{Waiting: NotSent, Sending: NotSent, InDoubt: NotSent},
		},
		"report InDoubt": {
			event: reportOf(InDoubt),
			want:  moves{NotSent: InDoubt, Sending: InDoubt},
		},
		"report Done": {
			event: reportOf(Done),
			want:  moves{NotSent: Done, Sending: Done, InDoubt: Done, Done: Done},
		},
		"report Refused": {
			event: reportOf(Refused),
			want:  moves{Sending: NotSent, InDoubt: NotSent},
		},
		"report Refused, for a key that keeps refusals": {
			event: func(w Write) Event {
				return report{Write{Key: Key{KeepRefusal: true}, State: Refused, Sender: w.Sender}}
			},
			want: moves{Sending: Refused, InDoubt: Refused},
		},
		"report Withdrawn": {
			event: reportOf(Withdrawn),
			want:  moves{NotSent: Withdrawn, Waiting: Withdrawn, Sending: Withdrawn, InDoubt: Withdrawn},
		},
		"report Withdrawn by another sender": {
			event: func(Write) Event { return report{Write{State: Withdrawn, Sender: "another"}} },
			want:  moves{NotSent: Withdrawn},
		},
		"report Withdrawn by another sender, for a key that has a record": {
			tool:  "update_task",
			event: func(Write) Event { return report{Write{State: Withdrawn, Sender: "another"}} },
		},
		"expire": {
			event: func(w Write) Event { return expire{w} },
			want:  moves{Waiting: NotSent, Sending: InDoubt},
		},
		"expire after a renewal": {
			event: func(w Write) Event { return expire{outdated(w)} },
		},
		"settle as done": {
			event: func(w Write) Event { return Settle{SendID: w.SendID(), Answer: okAnswer} },
			want:  moves{InDoubt: Done},
		},
		"settle as not done": {
			event: func(w Write) Event { return Settle{SendID: w.SendID()} },
			want:  moves{InDoubt: NotSent},
		},
		"settle an earlier attempt of the same call": {
			event: func(w Write) Event {
				w.SentAt = w.SentAt.Add(-time.Second)
				return Settle{SendID: w.SendID()}
			},
		},
		"settle another call's attempt": {
			event: func(w Write) Event {
				w.Sender = "another"
				return Settle{SendID: w.SendID()}
			},
		},
		"replace": {
			event: func(w Write) Event { return Replace{Write: Write{State: Done}, Seen: w} },
			want:  moves{NotSent: Done, Done: Done},
		},
		"replace an older entry": {
			event: func(w Write) Event { return Replace{Write: Write{State: Done}, Seen: outdated(w)} },
		},
		"forget": {
			event: func(w Write) Event { return Forget{Seen: w} },
			want:  moves{NotSent: NotSent, InDoubt: NotSent, Done: NotSent, Refused: NotSent, Withdrawn: NotSent},
		},
		"forget an older entry": {
			event: func(w Write) Event { return Forget{Seen: outdated(w)} },
		},
		"edit": {
			event: func(Write) Event { return Edit(func(w *Write) { w.Fingerprint = "new" }) },
			want: moves{
				Waiting: Waiting, Sending: Sending, InDoubt: InDoubt, Done: Done, Refused: Refused, Withdrawn: Withdrawn,
			},
		},
		"edit that sets the state": {
			tool:  "update_task",
			event: func(Write) Event { return Edit(func(w *Write) { w.State = NotSent }) },
			want:  moves{NotSent: NotSent},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			got := moves{}
			for _, state := range allStates {
				current := Write{State: state, Sender: "ours", Tool: "create_task", SentAt: time.Now(), version: "latest"}
				if tc.tool != "" {
					current.Tool, current.First = tc.tool, first
				}
				next, applies := tc.event(current).transition(current)
				if applies {
					got[state] = next.State
				}
			}
			if tc.want == nil {
				assert.Empty(t, got)
			} else {
				assert.Equal(t, tc.want, got)
			}
		})
	}
}

func TestASenderReportsOnlyOnItsOwnEntry(t *testing.T) {
	for _, state := range allStates {
		for _, reported := range []State{NotSent, Waiting, Sending, InDoubt, Done, Refused} {
			event := report{Write{State: reported, Sender: "another"}}
			_, applies := event.transition(Write{State: state, Sender: "ours"})
			assert.False(t, applies, "%q was reported on %q", reported, state)
		}
	}
}

func TestCasasAnswerReplacesAPersonsVerdict(t *testing.T) {
	doubt := Write{State: InDoubt, Sender: "ours", Fingerprint: "kept"}
	settled, applies := Settle{SendID: doubt.SendID()}.transition(doubt)
	require.True(t, applies)
	assert.True(t, settled.needsEntry(), "the sender must still find its entry")

	done, applies := report{Write{State: Done, Sender: "ours", Answer: okAnswer}}.transition(settled)
	require.True(t, applies)
	assert.Equal(t, Write{State: Done, Sender: "ours", Fingerprint: "kept", Answer: okAnswer}, done)
}

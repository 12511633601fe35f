package breaker

import (
	"fmt"
	"slices"
	"time"

	"github.com/casa-sdk/casa-go/internal/transport"
)

// A trial is a write that an open breaker lets through, to find out whether its tool works again. Each failed trial
// leaves another write in doubt, so the interval is much longer after the first.
const (
	firstTrialAfter = 30 * time.Second
	laterTrialAfter = 5 * time.Minute
)

var errToolFails = fmt.Errorf("%w: the write was not sent, because this tool has just failed %d times in a row; "+
	"it is safe to try again later", transport.ErrUnavailable, failuresToOpen)

// toolFailures is what is known about a tool that has failed since it last worked.
type toolFailures struct {
	count       int
	lastFailure time.Time
	recordIDs   []string // of the updates that have failed

	nextTrial     time.Time
	trialInFlight bool
}

// failure is one write that was left in doubt through a fault on Casa's side.
type failure struct {
	recordID          string // empty unless the write is an update
	sentAt            time.Time
	connectionDropped bool
}

// isOpen reports whether the tool's writes are held back. The receiver may be nil.
func (t *toolFailures) isOpen() bool { return t != nil && t.count >= failuresToOpen }

// hasJustFailed reports whether the tool's last failure is more recent than evidenceLasts.
func (t *toolFailures) hasJustFailed() bool { return time.Since(t.lastFailure) < evidenceLasts }

func (t *toolFailures) trialIsDue() bool { return !t.trialInFlight && !time.Now().Before(t.nextTrial) }

// isOutOfDate reports whether the failures are too old to hold anything back, because no write has come to try the
// tool for a long time after a trial was due. The receiver may be nil.
func (t *toolFailures) isOutOfDate() bool {
	return t != nil && !t.trialInFlight && time.Since(t.lastFailure) > laterTrialAfter+evidenceLasts
}

// add counts a failure, unless it says nothing new about the tool.
func (t *toolFailures) add(f failure) {
	// If updates of one record keep failing, the fault may lie with that record. So only its first failure counts.
	// Later ones neither open the breaker nor delay the next trial.
	if slices.Contains(t.recordIDs, f.recordID) {
		return
	}
	// When a proxy restarts, it drops all its connections at once. That is one fault.
	failedWithOthers := f.sentAt.Before(t.lastFailure) && time.Since(t.lastFailure) < time.Second
	if f.connectionDropped && failedWithOthers {
		return
	}
	if f.recordID != "" {
		t.recordIDs = append(t.recordIDs, f.recordID)
	}
	wasTrial := t.isOpen() && !f.sentAt.Before(t.nextTrial)
	t.count++
	t.lastFailure = time.Now()
	switch {
	case wasTrial:
		t.nextTrial = t.lastFailure.Add(laterTrialAfter)
	case t.count == failuresToOpen:
		t.nextTrial = t.lastFailure.Add(firstTrialAfter)
	}
}

package irrigation

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/casa-sdk/casa-go/casa/internal/background"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
)

// followUp holds the background tasks of one stop, which may still be running after its call has returned. Each error
// field may be read only after the task above it has finished.
type followUp struct {
	recording      *background.Task // puts the stop in the store before it is sent
	recordErr      error
	recordedInTime bool // the stop was in the store before it was sent

	savingOutcome *background.Task // tells the store how the stop ended
	outcomeErr    error

	resending *background.Task // sends the stop again after this client's starts in flight; nil if there are none
	resendErr error
}

// startFollowUp runs when a stop's request has ended. It withdraws the earlier starts, and starts the tasks that save
// the stop's outcome, resend the stop if necessary, and finally let later starts go ahead.
func (s *Step) startFollowUp(
	ctx context.Context, local *localStop, reply pipeline.Reply, f *followUp, next pipeline.Handler,
) {
	rejected := isRejection(reply)
	startsInFlight := s.applyOutcome(local, rejected)
	ended := local.stop

	f.savingOutcome = s.Tasks.Start(func() {
		<-f.recording.Done()
		f.outcomeErr = s.saveStop(ctx, ended, rejected)
	})
	if len(startsInFlight) > 0 {
		f.resending = s.Tasks.Start(func() {
			if s.awaitAnswers(ctx, startsInFlight) {
				f.resendErr = s.resend(ctx, ended, next)
			}
		})
	}
	s.Tasks.Start(func() {
		defer s.update(func() { local.finished = true })
		if f.resending != nil {
			<-f.resending.Done()
		}
		if f.recordedInTime || reply.State != ledger.Done || f.resendErr != nil {
			return
		}
		// The stop was sent before it was in the store. In that gap, Casa may have carried out another replica's
		// start, and that replica may have checked the store and found no stop. So resend the stop once it is stored.
		// A start that checks the store after that finds the stop, and resends it itself.
		<-f.recording.Done()
		if f.recordErr != nil {
			<-f.savingOutcome.Done()
		}
		if f.recordErr == nil || f.outcomeErr == nil {
			_ = s.resend(ctx, ended, next) // it reports its own failure
		}
	})
}

// applyOutcome withdraws the stop's earlier starts, unless Casa has rejected the stop.
// It returns those that cannot be withdrawn, because they have been sent.
func (s *Step) applyOutcome(local *localStop, rejected bool) (startsInFlight []*start) {
	s.update(func() {
		earlierStarts := local.earlierStarts
		local.Pending, local.rejected, local.earlierStarts = false, rejected, nil
		if rejected {
			return
		}
		s.stops = slices.DeleteFunc(s.stops, func(other *localStop) bool {
			return other.finished && local.supersedes(other.stop)
		})
		for _, st := range earlierStarts {
			// A start in flight is withdrawn too, so that it is not retried after a 429.
			st.withdraw(ledger.ErrWithdrawn)
			if st.sent {
				startsInFlight = append(startsInFlight, st)
			}
		}
	})
	return startsInFlight
}

// awaitAnswers waits until each of the starts has ended, and reports whether one of them may have turned water on.
func (s *Step) awaitAnswers(ctx context.Context, starts []*start) (mayHaveRun bool) {
	_ = s.await(ctx, func() bool { // ctx does not end
		mayHaveRun = slices.ContainsFunc(starts, func(st *start) bool { return st.mayHaveRun })
		return !slices.ContainsFunc(starts, func(st *start) bool { return !st.answered })
	})
	return mayHaveRun
}

// resend sends a stop again, and keeps trying while Casa fails. It also reports a failure to the step's Tasks.
func (s *Step) resend(ctx context.Context, again stop, next pipeline.Handler) error {
	var reply pipeline.Reply
	_ = background.Retry(retryFor, func() error {
		reply = s.SendStop(ctx, again.Args, again.CorrelationID, next)
		if isRejection(reply) {
			return nil // the same call would be rejected again
		}
		return reply.Err
	})
	if reply.State == ledger.Done {
		return nil
	}
	cause := reply.Err
	if reply.State == ledger.Refused {
		cause = errors.New("it was refused")
	}
	err := fmt.Errorf("the water may still be on: the stop with the correlation ID %q had to be sent again "+
		"after an earlier start, and that failed: %w", again.CorrelationID, cause)
	s.Tasks.Report("a stop of the water could not be sent again, so the water may still be on", err)
	return err
}

// isRejection reports whether Casa has decided against the call, as opposed to failing or being busy.
func isRejection(reply pipeline.Reply) bool {
	switch reply.StatusCode {
	case http.StatusRequestTimeout, http.StatusMisdirectedRequest, http.StatusTooEarly, http.StatusTooManyRequests:
		return false
	}
	return reply.State == ledger.Refused || reply.StatusCode/100 == 4
}

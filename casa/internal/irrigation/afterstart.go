package irrigation

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/background"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
)

// checkWait is how long a start's call waits, after Casa has answered it, while other replicas' stops are looked up
// and resent. After that the call returns, and the work continues in the background.
const checkWait = 10 * time.Second

const (
	adviceStopResent = "A stop was called while this start was in flight, so that stop is sent again " +
		"unless Casa has refused it. If it is for this zone's controller, it turns the water off."
	adviceStopFailed = "A stop was called while this start was in flight, and could not be sent again. " +
		"The water may still be on."
	adviceStillChecking = "If a stop was called on another replica while this start was in flight, " +
		"it has not taken effect yet. The client keeps trying for some minutes."
)

// endStart records how the start ended. If water may be on, it sends again the stops that other
// replicas have made since the start was called. It returns advice for the caller, or "".
func (s *Step) endStart(ctx context.Context, st *start, reply pipeline.Reply, next pipeline.Handler) string {
	stoppedLocally := false
	s.update(func() {
		st.answered, st.mayHaveRun = true, reply.MayHaveHappened()
		stoppedLocally = s.hasLaterLocalStop(st)
		if reply.State == ledger.InDoubt {
			s.lostStarts[st.home] = time.Now()
		}
	})
	forget := func() { s.update(func() { delete(s.starts, st) }) }
	if !reply.MayHaveHappened() {
		forget()
		return ""
	}

	var advice string
	checking := s.Tasks.Start(func() {
		defer forget()
		advice = s.resendRemoteStops(context.WithoutCancel(ctx), st, next)
	})
	waitCtx, cancel := BriefWait(ctx, time.Now(), checkWait)
	defer cancel()
	switch {
	case !background.Await(waitCtx, checking.Done()):
		return adviceStillChecking
	case advice == "" && stoppedLocally:
		return adviceStopResent
	}
	return advice
}

// resendRemoteStops resends each stop that another replica has made since the start was called, and returns advice.
// If the store cannot be read, it turns nothing off, because it has no evidence of a stop.
func (s *Step) resendRemoteStops(ctx context.Context, st *start, next pipeline.Handler) (advice string) {
	var stops []stop
	err := background.Retry(retryFor, func() (err error) {
		readCtx, cancel := context.WithTimeout(ctx, 2*pendingFor)
		defer cancel()
		stops, err = s.awaitRemoteStops(readCtx, st)
		return err
	})
	if err != nil {
		const problem = "the store could not be read after a start of the water, " +
			"so another replica's stop may have been missed"
		s.Tasks.Report(problem, fmt.Errorf("%s: %w", problem, err))
		return ""
	}

	// Each stop has a task of its own, so that one that keeps failing does not hold up the others.
	tasks, errs := map[string]*background.Task{}, make([]error, len(stops))
	for i, remote := range stops {
		needsResend := remote.Args != nil && st.precedes(remote)
		isDuplicate := tasks[string(remote.Args)] != nil
		if needsResend && !isDuplicate {
			tasks[string(remote.Args)] = s.Tasks.Start(func() { errs[i] = s.resend(ctx, remote, next) })
		}
	}
	for _, task := range tasks {
		<-task.Done()
	}
	switch {
	case errors.Join(errs...) != nil:
		return adviceStopFailed
	case len(tasks) > 0:
		return adviceStopResent
	}
	return ""
}

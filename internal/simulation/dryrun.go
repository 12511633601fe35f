package simulation

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
)

// write is a call that runs unchanged on a real client and on a dry-run client.
type write interface {
	send(context.Context, *casa.Client) (*casa.Result, error)
	job() job
}

// previewAndFinish makes the writes after the faults have ended. It often
// makes a dry run first, whose plan must be exactly what they then send.
func (w *world) previewAndFinish(rng random, writes []write) {
	if rng.percent(50) {
		for _, next := range writes {
			w.mustFinish(rng, next.job())
		}
		return
	}
	plan, placeholders := w.preview(rng, writes)
	if len(placeholders) < len(writes) {
		return // The dry run has already failed the schedule.
	}

	var sent, planned, realIDs []string
	for i, next := range writes {
		call := w.mustFinish(rng, next.job())
		realIDs = append(realIDs, placeholders[i], call.recordID)
		for _, request := range w.writesOf(call) {
			var files []string
			for _, file := range request.Files {
				files = append(files, file.Name)
			}
			sent = append(sent, describeWrite(request.Tool, request.Args, files))
		}
	}
	withRealIDs := strings.NewReplacer(realIDs...)
	for _, plannedWrite := range plan.Writes() {
		var files []string
		for _, file := range plannedWrite.Files {
			files = append(files, file.Filename)
		}
		planned = append(planned, withRealIDs.Replace(describeWrite(plannedWrite.Tool, plannedWrite.Args, files)))
	}
	if !slices.Equal(planned, sent) {
		w.fail("a dry run plans other writes than are sent", "planned %q, sent %q", planned, sent)
	}
}

// preview returns the plan, and the id of each write's record as the dry run gave it.
func (w *world) preview(rng random, writes []write) (plan *casa.Plan, recordIDs []string) {
	plan = &casa.Plan{}
	dryRun := func(ctx context.Context, proc *process) report {
		client := proc.newClient(casa.WithStore(storeLink{proc}, account), casa.WithDryRun(plan))
		for _, next := range writes {
			outcome := reportOfResult(next.send(ctx, client))
			if outcome.status != agent.StatusDone {
				return outcome
			}
			recordIDs = append(recordIDs, outcome.recordID)
		}
		return reportOfError(client.Wait(ctx))
	}
	call := w.mustFinish(rng, job{name: "a dry run of the next writes", run: dryRun})
	isItsWrite := func(request *httpAttempt) bool { return request.call == call }
	if call.changedStore || slices.ContainsFunc(w.requests, isItsWrite) {
		w.fail("a dry run changes the store or sends a write", "%v", call)
	}
	return plan, recordIDs
}

func describeWrite(tool string, args json.RawMessage, files []string) string {
	return fmt.Sprintf("%s %s %s", tool, args, files)
}

package simulation

import (
	"context"
	"fmt"
	"time"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
)

const (
	noteTool   = "create_note"
	taskTool   = "create_task"
	updateTool = "update_expense"
	readTool   = "list_tasks"
)

// outageCall is the subject of a call in the theme of outages.
type outageCall struct {
	tool string
	// besideBrokenRecord is set if the tool has long failed for only one record, which is not this call's.
	besideBrokenRecord bool
	// resendsDoubt is set if the call is an Ensure whose update is already in doubt.
	resendsDoubt bool
	// followsRecovery is set if Casa has answered the client again after a total outage.
	followsRecovery bool
}

// outageRun is a schedule in which one client works through an outage of Casa, or of a part of it.
// No fault strikes by chance, so the rules know exactly which calls are healthy.
type outageRun struct {
	*world
	// maxFailures is how many writes of one tool the outage may leave in doubt. Zero means any number.
	maxFailures int
}

func startOutage(w *world, rng random) (finish func()) {
	w.faultRates, w.paced = faultRates{}, false
	w.alerts = maxAlerts // No operator is called.
	w.casa.AddZone(house, allZones[0].name)
	r := &outageRun{world: w}
	r.spawn(rng, pick(rng,
		r.oneToolFails, r.oneToolFails, r.oneRecordFails, r.oneRecordFails, r.impatientCallers, r.impatientCallers,
		r.catalogFails, r.catalogFails, r.everythingFails, r.everythingFails, r.syncAgainstBrokenTool, r.casaHangs,
		r.everythingFailsBriefly,
	))
	return r.check
}

// oneToolFails has a job call a failing tool before each of its healthy writes.
// A second worker calls the failing tool too, so that it meets the first one's trial writes.
func (r *outageRun) oneToolFails(rng random) {
	broken := pick(rng, noteTool, noteTool, suggestTool)
	kind := pick(rng, errorBefore, errorAfter, requestLost, casaHangs)
	length := rng.duration(3*time.Minute, 20*time.Minute)
	r.log(nil, "scenario: one tool fails")
	r.begin(outage{fault: kind, tool: broken}, length)
	end := length + maxTrialGap + 2*time.Minute
	if broken == noteTool {
		r.spawn(rng, func(rng random) { r.repeat(rng, end, 8, broken) })
	}
	r.repeat(rng, end, 7, broken, pick(rng, taskTool, taskTool, startTool))
}

// impatientCallers has callers give up before a healthy but slow Casa answers.
func (r *outageRun) impatientCallers(rng random) {
	r.log(nil, "scenario: impatient callers")
	r.casaLatency = 3 * time.Second
	for caller := range 3 {
		r.spawn(rng, func(rng random) {
			time.Sleep(time.Duration(caller) * rng.duration(time.Second, 3*time.Second))
			for range rng.between(1, 2) {
				work := toolJob(taskTool)
				work.timeout = 2 * time.Second
				r.do(rng, work)
				time.Sleep(rng.duration(time.Second, 5*time.Second))
			}
		})
	}
	time.Sleep(rng.duration(5*time.Second, 20*time.Second))
	r.repeat(rng, time.Minute, 3, pick(rng, taskTool, noteTool))
}

// catalogFails breaks the catalog for good, and one tool for just long enough to open its circuit breaker.
func (r *outageRun) catalogFails(rng random) {
	r.log(nil, "scenario: the catalog fails")
	const end = 12 * time.Minute
	r.begin(outage{fault: pick(rng, errorBefore, casaHangs), tool: catalogTool}, end)
	r.failBriefly(taskTool, func() {
		for range failuresToOpen {
			r.do(rng, toolJob(taskTool))
			time.Sleep(2 * time.Second)
		}
	})
	tools := []string{taskTool, noteTool, readTool}
	r.repeat(rng, end, 6, tools[:rng.between(1, len(tools))]...)
}

// everythingFails has Casa answer nothing for a while, as one worker goes on calling.
func (r *outageRun) everythingFails(rng random) {
	r.log(nil, "scenario: everything fails")
	r.maxFailures = failuresToOpen
	length := rng.duration(2*time.Minute, time.Hour)
	r.begin(outage{fault: pick(rng, errorBefore, requestLost)}, length)
	r.repeat(rng, length, 6, taskTool, pick(rng, taskTool, noteTool, readTool, stopTool))
	r.repeat(rng, length+3*maxRecovery, 4, taskTool, noteTool)
}

// everythingFailsBriefly has Casa answer a read again before a trial of the tool that failed is due.
func (r *outageRun) everythingFailsBriefly(rng random) {
	r.log(nil, "scenario: everything fails briefly")
	r.failBriefly("", func() {
		for range failuresToOpen + 1 { // The last one starts a probe.
			r.do(rng, toolJob(taskTool))
			time.Sleep(rng.duration(time.Second, 5*time.Second))
		}
	})
	r.do(rng, toolJob(readTool))
	work := toolJob(taskTool)
	work.subject = outageCall{tool: taskTool, followsRecovery: true}
	r.do(rng, work)
}

// syncAgainstBrokenTool sends many records, one right after another, to a tool that always fails.
func (r *outageRun) syncAgainstBrokenTool(rng random) {
	r.log(nil, "scenario: a sync against a broken tool")
	r.maxFailures = 5
	records := 30
	if rng.percent(2) {
		records = 600
	}
	r.failBriefly(taskTool, func() {
		for range records {
			r.do(rng, toolJob(taskTool))
			time.Sleep(rng.duration(time.Millisecond, 100*time.Millisecond))
		}
	})
}

// casaHangs has Casa answer nothing under many workers, whose writes time out together.
func (r *outageRun) casaHangs(rng random) {
	r.log(nil, "scenario: Casa hangs")
	workers, length := rng.between(2, 14), 9*time.Minute
	if rng.percent(1) {
		workers, length = 59, time.Hour
	}
	r.maxFailures = workers + 20
	r.begin(outage{fault: casaHangs}, length)
	for range workers {
		r.spawn(rng, func(rng random) {
			for r.now() < length+2*maxRecovery {
				call := r.do(rng, toolJob(taskTool))
				if call.status != agent.StatusUnknown {
					time.Sleep(rng.duration(length/5, length/3))
				}
			}
		})
	}
}

// oneRecordFails syncs some records in rounds. Two updates may fail once, and then those of the first always fail.
func (r *outageRun) oneRecordFails(rng random) {
	r.log(nil, "scenario: one record fails")
	const rounds = 4
	ids := make([]string, 4)
	for record := range ids {
		ids[record] = r.do(rng, ensureJob(record, 1)).recordID
	}
	usesEnsure, amountsChange := rng.percent(70), rng.percent(50)
	amountInDoubt := make([]int, len(ids))
	update := func(record, amount int, isLastRound bool) {
		work := updateJob(ids[record], amount)
		if usesEnsure {
			work = ensureJob(record, amount)
		}
		work.subject = outageCall{
			tool:               updateTool,
			besideBrokenRecord: isLastRound && record > 0,
			resendsDoubt:       usesEnsure && amountInDoubt[record] == amount,
		}
		if r.do(rng, work).status == agent.StatusUnknown {
			amountInDoubt[record] = amount
		}
		time.Sleep(rng.duration(10*time.Millisecond, 5*time.Second))
	}

	if rng.percent(70) {
		r.failBriefly(updateTool, func() {
			update(1, 2, false)
			update(2, 2, false)
		})
		time.Sleep(lateUpdateWithin + time.Minute) // Until then, Ensure sends those records no other values.
	}
	r.begin(outage{fault: errorBefore, tool: updateTool, expenseID: ids[0]}, time.Hour)
	for round := range rounds {
		amount := 2
		if amountsChange {
			amount = 3 + round
		}
		for range rng.IntN(failuresToOpen + 1) { // The caller may retry the broken record at once.
			update(0, amount, false)
		}
		for record := range ids {
			update(record, amount, round == rounds-1)
		}
		time.Sleep(lateUpdateWithin + time.Minute)
	}
}

func (r *outageRun) begin(o outage, length time.Duration) *outage {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.beginOutage(o, length)
}

// failBriefly has a tool answer 503 for as long as act runs. An empty name stands for every tool.
func (r *outageRun) failBriefly(tool string, act func()) {
	brief := r.begin(outage{fault: errorBefore, tool: tool}, time.Hour)
	act()
	r.mu.Lock()
	defer r.mu.Unlock()
	brief.to = r.now()
	r.log(nil, "the outage of %q ends early", tool)
}

// repeat calls the tools in turn, in about that many rounds, until the end.
func (r *outageRun) repeat(rng random, end time.Duration, rounds int, tools ...string) {
	interval := (end - r.now()) / time.Duration(rounds)
	for r.now() < end {
		for _, tool := range tools {
			r.do(rng, toolJob(tool))
		}
		time.Sleep(rng.duration(interval/2, interval*3/2))
	}
}

// toolJob makes a plain call of one tool.
func toolJob(tool string) job {
	lawn := allZones[0].name
	return job{name: tool, subject: outageCall{tool: tool}, run: func(ctx context.Context, proc *process) report {
		client := proc.client
		switch tool {
		case noteTool:
			return reportOfResult(client.CreateNote(ctx, casa.CreateNoteArgs{Body: "The gate sticks"}))
		case suggestTool:
			_, err := client.SuggestMemory(ctx, casa.SuggestMemoryArgs{Suggestion: "The gate sticks"})
			return reportOfError(err)
		case readTool:
			return reportOfResult(client.ListTasks(ctx, casa.ListTasksArgs{}))
		case startTool:
			return reportOfResult(client.RunIrrigationZone(ctx, casa.RunIrrigationZoneArgs{Zone: lawn, Minutes: 1}))
		case stopTool:
			return reportOfResult(client.StopIrrigationZone(ctx, casa.StopIrrigationZoneArgs{Zone: lawn}))
		}
		return reportOfResult(client.CreateTask(ctx, casa.CreateTaskArgs{Title: "Oil the gate"}))
	}}
}

func ensureJob(record, amount int) job {
	key := fmt.Sprint("expense-", record)
	args := casa.CreateExpenseArgs{Amount: float64(amount), Category: casa.ExpenseCategoryRepairs, Description: key}
	return job{
		name:    fmt.Sprintf("Ensure %s with $%d", key, amount),
		subject: outageCall{tool: updateTool},
		run: func(ctx context.Context, proc *process) report {
			return reportOfResult(casa.Ensure(ctx, proc.client, key, args))
		},
	}
}

func updateJob(id string, amount int) job {
	args := casa.UpdateExpenseArgs{ExpenseID: id, Amount: new(float64(amount))}
	return job{
		name:    fmt.Sprintf("UpdateExpense %s to $%d", id, amount),
		subject: outageCall{tool: updateTool},
		run: func(ctx context.Context, proc *process) report {
			return reportOfResult(proc.client.UpdateExpense(ctx, args))
		},
	}
}

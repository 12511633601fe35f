// Package casa is a typed client for the agent API of Casa, a home record.
//
// Make one [Client] for each API key, and share it between goroutines. Each of
// Casa's tools is a method: list_tasks is [Client.ListTasks], which takes a
// [ListTasksArgs]. The comment of each args type lists its fields.
//
// In these comments, Casa's "guide" is its API documentation, at https://dear.casa/docs/agent-api.md. "Activity" is
// the home's timeline in Casa's app, which shows the writes that were made with an API key.
//
// # Finding and changing a record
//
// An update needs the record's id, and Casa's lists are written in prose.
// [Result.Find] takes the id of one record from a list, and [Result.Rows] the ids of all:
//
//	list, err := casa.Check(client.ListTasks(ctx, casa.ListTasksArgs{}))
//	if err != nil {
//		return err
//	}
//	task, err := list.Find("Reseal the deck")
//	if err != nil {
//		return err // it matches casa.ErrNotListed or casa.ErrAmbiguous
//	}
//	_, err = casa.Check(client.UpdateTask(ctx, casa.UpdateTaskArgs{TaskID: task.ID, Status: casa.TaskStatusDone}))
//
// # Errors
//
// When Casa refuses a call, the method returns a [Result] whose OK is false, and
// no error. [Check] turns that into an error, so that there is only one thing to test.
//
// Casa cannot delete a record, and does not notice when it gets the same write
// twice. So the client never retries a write that may have happened, and tells
// you in which of four ways each write ended:
//
//	res, err := client.CreateTask(ctx, casa.CreateTaskArgs{Title: "Reseal the deck"})
//	switch {
//	case errors.Is(err, casa.ErrOutcomeUnknown):
//		// It was sent and no response came. Repeating it could make a second task.
//	case err != nil:
//		// It did not happen.
//	case !res.OK:
//		// Casa refused, and res.Text says why. It would refuse again.
//	default:
//		// It was done. res.CreatedID gives the new id.
//	}
//
// Every error that a tool's method returns is a [*CallError]. If Casa responded
// with a status other than 200, it wraps an [*APIError].
//
// # Scopes and approval
//
// The comment of each tool's method names the scope that the API key needs for it.
// It also says whether the assistant in Casa's own app asks a person for approval
// before it runs that tool. The API itself never asks, and neither does this package.
//
// # Values and files
//
// A field that you leave unset is not sent. Where zero is a meaningful value,
// the field is a pointer: write new(240.0), new(false) or new(""). Make a date
// with [NewDate], and a [When] with [On] or [At]. To send a file, make an
// [Attachment], for example with [FileAttachment], and pass it to [WithAttachments].
//
// # The rate limit and retries
//
// Casa allows 60 calls a minute. You can start any number at once: the client queues them, and waits and retries
// after a 429. It also retries a call after a connection fault, when that is certain to be harmless. Mark bulk work
// with [WithLowPriority], so that other calls do not wait behind it. Calls of [Client.RunIrrigationZone] and
// [Client.StopIrrigationZone] go to the front of the queue. These comments call them a "start" and a "stop" of the
// water.
//
// # Running the same code again
//
// A job that is rerun after a crash, or that runs on several replicas, needs to
// remember its writes. Give the client a store with [WithStore]. Then
// [WithIdempotencyKey] makes a write happen at most once, and [Ensure] creates a
// record or brings it up to date. [WithDryRun] shows what a job would write.
//
// # Logs, tests and language models
//
// [WithLogger] logs each call, and [WithObserver] reports it to your own code.
//
// Package [github.com/casa-sdk/casa-go/casa/casatest] has an in-process Casa for tests,
// and [github.com/casa-sdk/casa-go/casa/agent] hands these tools to a language model.
package casa

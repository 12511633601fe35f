// Package casa is a typed client for the agent API of Casa, a home record.
//
// Make one [Client] for each key, and share it. Each of Casa's tools is a
// method: list_tasks is [Client.ListTasks], which takes a [ListTasksArgs]. The
// comment of each args type lists its fields.
//
// # Outcomes
//
// Casa can delete nothing and has no idempotency key, so a write ends in one
// of four ways, which call for different things:
//
//	res, err := client.CreateTask(ctx, casa.CreateTaskArgs{Title: "Reseal the deck"})
//	switch {
//	case errors.Is(err, casa.ErrOutcomeUnknown):
//		// It may have happened. Look in Activity before you repeat it.
//	case err != nil:
//		// It did not happen.
//	case !res.OK:
//		// Casa refused, and res.Text says why. Do not retry.
//	default:
//		// Done. res.CreatedID gives the new id.
//	}
//
// Every error of a call is a [*CallError]. If Casa answered with a status
// other than 200, it wraps an [*APIError].
//
// # Retries and the quota
//
// Only a 429 is retried, after its Retry-After, and it pauses the whole client.
// Calls queue to stay within Casa's 60 a minute, so any number can be started
// at once. The irrigation commands go to the front of the queue.
//
// # Values
//
// An unset field is not sent. A field is a pointer where its zero is worth
// sending: write new(240.0), new(false) or new(""). Dates come from [NewDate],
// and a [When] from [On] or [At]. Files come from [FileAttachment] and its
// kin, and go with any call through [WithAttachments].
//
// Package [github.com/casa-sdk/casa-go/casa/casatest] has a Casa to test on,
// and [github.com/casa-sdk/casa-go/casa/agent] hands these tools to a model.
package casa

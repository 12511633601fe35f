// Package agent hands Casa's tools to a language model, with a person in the loop.
//
// Give [Toolset.Instructions] and [Toolset.Tools] to the model, pass each of
// its tool calls to [Toolset.Call], and give it back the [Output]'s Text. The
// package works with any model provider. In these comments, the "host" is your
// program, which runs the model.
//
// # Approval
//
// Casa's API runs every call immediately, even one that turns on water. Casa's own assistant asks a person before it
// uses most of the tools that write. A toolset offers those tools to the model only if the host chooses one of these
// options:
//
//   - [WithApprover] asks a person while the call waits.
//   - [WithDeferredApproval] stores the call, for a person to approve or deny later.
//   - [WithoutApproval] asks nobody.
//
// A call that needs approval becomes a [Request]. Its "card" is what the host
// shows to the person: a title, and a line for each argument and file.
//
// # Repeated calls
//
// If a model repeats a recent call that adds a record, the repeat is not sent.
// If a request is approved several times, as by a double click, it is sent once.
// The toolset remembers both in the client's store, from [casa.WithStore], so
// this also holds across restarts and replicas. A client without a store
// remembers them in its own memory.
//
// # Files
//
// A model can attach only the files that the host gives to [WithFiles] or [WithAttachments]. The tools that store
// files get a files argument for their names. If only one file matches, a name may differ from it in case, in the
// kind of quotation marks, or in how its accents are encoded.
//
// # Arguments
//
// A value is accepted in any form that has only one meaning, such as "12" for 12.
//
// Models often fill in arguments that they have no value for. Such a dummy value is called a placeholder, and is not
// sent. These values count as placeholders: null, blank text, an empty list, a 0 where 0 is not allowed, and words
// such as "N/A" in an argument that is not free text. So an update cannot erase a text by sending "". It has to name
// the text in its clear argument.
//
// Some values can be either a placeholder or a real change. The toolset does not
// guess. It sends nothing, and asks the model to correct the call, for:
//
//   - an update that sets 0, -1 or false, and has a placeholder in another argument
//   - a call with an amount of -1, or the date 1970-01-01 or 1900-01-01, and a placeholder in another argument
//   - an update that replaces a text with a word such as "N/A", unless that is its only change
//   - an update that would change nothing
package agent

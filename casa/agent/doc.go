// Package agent hands Casa's tools to a language model, with a person in the loop.
//
// Give [Toolset.Instructions] and [Toolset.Tools] to the model, pass each of
// its tool calls to [Toolset.Call], and give it back the [Output]'s Text. The
// package knows no model provider.
//
// # Approval
//
// Casa's API runs every call at once, also one that turns on water. So the
// tools that Casa's own assistant asks about are offered only if the host says
// how a person is asked: there and then with [WithApprover], later with
// [WithDeferredApproval], or not at all with [WithoutApproval].
//
// # Repeats
//
// A call that would add the same record again is not sent, and an approval
// sends one write however often it is clicked. Both are remembered in the
// client's store, from [casa.WithStore], so that they hold across restarts and
// replicas. A client without a store remembers them in its own memory.
//
// # Files
//
// A model can attach only what the host offers through [WithFiles] or
// [WithAttachments]. It names them in the files argument of the tools that store files.
package agent

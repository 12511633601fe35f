// Package ledger makes sure that a write is sent to Casa at most once, across
// restarts and across replicas that share a store. Idempotency keys, Ensure and
// the agent's approvals and repeats are all built on it.
//
// Casa has no idempotency key of its own, so a request that is sent twice is
// carried out twice. The ledger therefore keeps one entry in the store for each
// key. The entry holds a [Write], whose [State] says how far the key's latest
// write has come. It changes only by compare-and-swap, and only through an [Event].
//
// # The protocol
//
//  1. Claim. Before a call sends its request, it changes the key's entry to
//     Sending, with a random token that identifies the call. If several calls
//     try at once, the compare-and-swap lets one succeed. The others poll the
//     entry until that write has ended (see [Ledger.Await]).
//
//  2. Lease. A claim is valid for 10 seconds, and the sender renews it every 2
//     seconds by storing the entry again. If the lease expires, whoever is
//     waiting for the entry assumes that the sender has died, and ends the
//     claim. The write is then InDoubt, because its request may have reached
//     Casa. It is not sent again until a person has settled it.
//
//  3. Fencing. A sender whose lease has expired may be alive after all, for
//     example because its process was suspended. By the time it resumes, the
//     write may have been settled and sent by another call. Casa cannot reject
//     the stale sender, but it also cannot act on an incomplete request. So the
//     sender holds back the last byte of the body until [Claim.Confirm] has
//     checked that the lease still has at least 5 seconds to run.
//
//  4. Outcome. The sender stores Casa's answer, and later calls with the key get
//     that answer instead of sending. If the write is known not to have
//     happened, the sender frees the key instead. It may store the outcome even
//     after its lease has expired, unless another call has claimed the key since.
//
// A write that goes well costs two commits: the claim and the outcome.
//
// The protocol assumes that the replicas' clocks agree to within 5 seconds,
// and that no process is suspended between Confirm and the sending of the last byte.
//
// # Files
//
// The state machine is in states.go and events.go, and does no I/O. The sender's
// side of the protocol is in claim.go, and the waiting side is in await.go.
package ledger

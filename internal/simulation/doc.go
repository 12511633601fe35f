// Package simulation runs seeded schedules of faults against the public API, on
// virtual time, and judges each one by what the sandbox stored.
//
// A seed picks a theme, and the rate at which each fault strikes. A theme is a
// small workload with its rules: idempotency keys, Ensure and the records that it
// finds or adopts, a model's repeated calls, approval cards, irrigation, or outages.
// Up to three replicas share one store and one Casa, and two operators settle the writes
// in doubt. When the workload ends, so do the faults, and every write that was begun must be able to finish.
//
// The rules ask two questions. Did something bad happen, such as a second write,
// or water that outlasts its stop? And did a safeguard harm a healthy call, by
// holding it back, withdrawing it or turning its water off?
//
// The model has these limits:
//
//   - A process freezes or dies only at a store operation, or between two reads
//     of a request's body. Once the last byte is read, the request is in flight.
//   - A request reaches Casa within maxFlight, or never.
//   - Clocks differ by at most maxSkew, and only in the times that pass through
//     the store. They agree on when an approval request expires.
//   - The wall clock and the monotonic clock are one, so no machine goes to sleep.
//   - An operator waits for the requests in flight, and cannot see a frozen sender.
//   - Two keys may get one record if the store takes over a second to commit an adoption that has given up.
//   - The water may stay on if a start arrives after its client was told 504, or
//     in the cases that checkStopTakesEffect excuses.
//   - A stop that one replica sends or resends may end a later start of another.
//
// A seed replays exactly, unless the SDK's own goroutines race within one instant.
package simulation

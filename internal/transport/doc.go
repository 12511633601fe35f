// Package transport sends authenticated HTTP requests, and reports whether the
// server may have carried each one out. It retries a request only when that
// cannot duplicate its effect. It also redacts the API key from errors and
// responses, and limits how long a request may stall and how large a response may be.
//
// It has two users: package casa, and package nosso, which is the client of another household service.
//
// The package uses these terms:
//
//   - An exchange is one call of [Client.Do], with all of its retries (exchange.go).
//   - An attempt is one HTTP request of an exchange (attempt.go).
//   - An attempt is delivered if the server may have carried it out (delivery.go).
//   - A [Queue] decides when each attempt may start, which is called its turn (queue.go).
//     The turn lasts until the attempt ends, and the attempt counts as in flight meanwhile.
//   - A ticket is an exchange's place in a queue (ticket.go).
//   - A mock transport is a [net/http.RoundTripper] that responds without using a connection.
//   - An upload is a request whose body is over 64 KiB. It is large if that is over 256 KiB (pools.go).
package transport

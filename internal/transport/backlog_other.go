//go:build !linux && !darwin

package transport

import "net"

// limitUnsentBytes does nothing, because this system has no TCP_NOTSENT_LOWAT socket option.
func limitUnsentBytes(net.Conn) {}

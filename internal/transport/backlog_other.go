//go:build !linux && !darwin

package transport

import "net"

// limitBacklog does nothing, because this system has no TCP_NOTSENT_LOWAT socket option.
func limitBacklog(net.Conn) {}

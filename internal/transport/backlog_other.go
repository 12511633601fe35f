//go:build !linux && !darwin

package transport

import "net"

// limitBacklog has no socket option to use here.
func limitBacklog(net.Conn) {}

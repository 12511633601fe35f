//go:build linux || darwin

package transport

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// limitBacklog keeps the kernel from taking megabytes that it has yet to send,
// during which a slow upload would look finished, give up its turn, and time out.
func limitBacklog(_, _ string, c syscall.RawConn) error {
	return c.Control(func(fd uintptr) {
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, 32<<10) // the call works without it
	})
}

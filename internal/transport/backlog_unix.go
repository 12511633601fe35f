//go:build linux || darwin

package transport

import (
	"crypto/tls"
	"net"

	"golang.org/x/sys/unix"
)

// limitBacklog keeps the kernel from taking megabytes that it has yet to send,
// during which a slow upload would look finished, give up its turn, and time out.
// A call works without it.
func limitBacklog(conn net.Conn) {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return
	}
	if raw, err := tcp.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, 32<<10) })
	}
}

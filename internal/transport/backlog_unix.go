//go:build linux || darwin

package transport

import (
	"crypto/tls"
	"net"

	"golang.org/x/sys/unix"
)

const maxUnsentBytes = 32 << 10

// limitUnsentBytes limits how much unsent data the kernel buffers for conn. By default
// it accepts megabytes, so a slow upload would seem to have finished, let the next
// upload start, and then time out. Errors are ignored, since calls work without the limit.
func limitUnsentBytes(conn net.Conn) {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, maxUnsentBytes)
	})
}

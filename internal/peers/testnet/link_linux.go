package testnet

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Rates, in bytes a second.
const (
	KBps = 1000
	Mbps = 1_000_000 / 8
)

const segment = 1448 // what TCP carries in an Ethernet frame

// Line describes a connection to the internet. Only its uplink is limited. It
// loses no packet, and TCP's slow start is not modelled.
type Line struct {
	Rate      int           // of the uplink, in bytes a second
	RoundTrip time.Duration // when the uplink is idle
	Buffer    time.Duration // how long the router's full queue takes to empty
}

// Faster returns the same line on a clock that runs scale times as fast.
func (l Line) Faster(scale int) Line {
	return Line{l.Rate * scale, l.RoundTrip / time.Duration(scale), l.Buffer / time.Duration(scale)}
}

// Time returns how long the uplink needs for that many bytes.
func (l Line) Time(bytes int) time.Duration {
	return time.Duration(bytes) * time.Second / time.Duration(l.Rate)
}

// Link relays TCP connections over a [Line]. They share the uplink and its
// queue, and each spends a round trip on its TCP handshake.
type Link struct {
	URL string // the https URL that clients use

	line   Line
	target string

	mu     sync.Mutex
	idleAt time.Time // when the uplink will have sent all that is queued
	sent   int
}

// NewLink relays to target until the test ends. Its address is new, so no client has a connection to it.
func NewLink(tb testing.TB, line Line, target string) *Link {
	config := net.ListenConfig{Control: shrinkBuffers}
	listener, err := config.Listen(tb.Context(), "tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	l := &Link{URL: "https://" + listener.Addr().String(), line: line, target: target}
	var relays sync.WaitGroup
	relays.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			relays.Go(func() { l.relay(tb.Context(), client.(*net.TCPConn)) })
		}
	})
	tb.Cleanup(func() {
		_ = listener.Close()
		relays.Wait()
	})
	return l
}

// shrinkBuffers leaves the queueing to the link. With loopback's 64 KB segments,
// the kernel would take megabytes from the client at once.
func shrinkBuffers(_, _ string, raw syscall.RawConn) error {
	var optionErr error
	err := raw.Control(func(fd uintptr) {
		optionErr = errors.Join(
			syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_MAXSEG, segment),
			syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVBUF, 16<<10))
	})
	return errors.Join(err, optionErr)
}

// Sent returns how many bytes have entered the uplink. While the link is full, this
// measures time in a way that pauses when the machine is too busy to run the test.
func (l *Link) Sent() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.sent
}

// enqueue puts n bytes in the uplink's queue, and returns when they will have been sent.
func (l *Link) enqueue(n int) time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now := time.Now(); l.idleAt.Before(now) {
		l.idleAt = now
	}
	l.idleAt = l.idleAt.Add(l.line.Time(n))
	l.sent += n
	return l.idleAt
}

func (l *Link) relay(ctx context.Context, client *net.TCPConn) {
	defer client.Close()
	const synBytes = 60 // the first packet of a TCP handshake
	sleepUntil(ctx, l.enqueue(synBytes).Add(l.line.RoundTrip))
	server, err := new(net.Dialer).DialContext(ctx, "tcp", l.target)
	if err != nil {
		return
	}
	defer server.Close()
	defer context.AfterFunc(ctx, func() { _, _ = client.Close(), server.Close() })()

	var both sync.WaitGroup
	both.Go(func() { l.carry(ctx, server.(*net.TCPConn), client, l.enqueue) })
	both.Go(func() { l.carry(ctx, client, server.(*net.TCPConn), func(int) time.Time { return time.Now() }) })
	both.Wait()
}

// packet is some bytes on their way, or the end of a stream.
type packet struct {
	data    []byte
	end     error // io.EOF for a FIN, and anything else for a reset
	arrives time.Time
}

// carry relays one direction of a connection. depart returns when n bytes that are read now will be sent.
func (l *Link) carry(ctx context.Context, to, from *net.TCPConn, depart func(n int) time.Time) {
	// Each read takes about a millisecond of the uplink, so that connections share it evenly.
	buf := make([]byte, max(segment, l.line.Rate/1000))
	inFlight := make(chan packet, 4096)
	go func() {
		defer close(inFlight)
		for {
			n, err := from.Read(buf)
			leaves := depart(n)
			inFlight <- packet{bytes.Clone(buf[:n]), err, leaves.Add(l.line.RoundTrip / 2)}
			if err != nil {
				return
			}
			sleepUntil(ctx, leaves.Add(-l.line.Buffer))
		}
	}()
	for p := range inFlight {
		sleepUntil(ctx, p.arrives)
		switch {
		case p.end == nil:
			if _, err := to.Write(p.data); err != nil {
				time.AfterFunc(l.line.RoundTrip, func() { reset(from) })
			}
		case errors.Is(p.end, io.EOF):
			_ = to.CloseWrite()
		default:
			reset(to)
		}
	}
}

func reset(conn *net.TCPConn) {
	_ = conn.SetLinger(0)
	_ = conn.Close()
}

func sleepUntil(ctx context.Context, t time.Time) {
	if wait := time.Until(t); wait > 0 {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

package testnet_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/internal/peers/testnet"
)

// These tests check only lower bounds on times, which a busy machine cannot break.
var line = testnet.Line{Rate: 8 * testnet.Mbps, RoundTrip: 40 * time.Millisecond, Buffer: 20 * time.Millisecond}

// dialer starts a link to a server that gives each connection to handle.
func dialer(t *testing.T, handle func(*net.TCPConn)) func() *net.TCPConn {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.AcceptTCP(); err == nil; conn, err = listener.AcceptTCP() {
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	link := testnet.NewLink(t, line, listener.Addr().String())
	return func() *net.TCPConn {
		conn, err := net.Dial("tcp", strings.TrimPrefix(link.URL, "https://"))
		require.NoError(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		return conn.(*net.TCPConn)
	}
}

func TestConnectionsShareTheUplinkAndPayForAHandshake(t *testing.T) {
	dial := dialer(t, func(conn *net.TCPConn) {
		data, _ := io.ReadAll(conn)
		_, _ = conn.Write(data)
	})
	data := make([]byte, 50_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)

	began := time.Now()
	var all sync.WaitGroup
	for range 4 {
		conn := dial()
		all.Go(func() {
			_, _ = conn.Write(data)
			_ = conn.CloseWrite()
			echo, err := io.ReadAll(conn)
			assert.True(t, bytes.Equal(data, echo), "got %d bytes and the error %v", len(echo), err)
		})
	}
	all.Wait()
	assert.GreaterOrEqual(t, time.Since(began), line.Time(4*len(data))+2*line.RoundTrip)
}

func TestTheLinkHoldsASenderBack(t *testing.T) {
	conn := dialer(t, func(conn *net.TCPConn) { _, _ = io.Copy(io.Discard, conn) })()
	require.NoError(t, conn.SetWriteBuffer(16<<10))
	began := time.Now()
	_, err := conn.Write(make([]byte, 300_000))
	require.NoError(t, err)
	assert.GreaterOrEqual(t, time.Since(began), line.Time(150_000))
}

func TestAResetCrossesTheLink(t *testing.T) {
	conn := dialer(t, func(conn *net.TCPConn) {
		_, _ = conn.Read(make([]byte, 1))
		_ = conn.SetLinger(0)
	})()
	_, err := conn.Write([]byte("x"))
	require.NoError(t, err)
	_, err = io.ReadAll(conn)
	assert.ErrorIs(t, err, syscall.ECONNRESET)
}

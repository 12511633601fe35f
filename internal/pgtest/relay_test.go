package pgtest_test

import (
	"io"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/internal/pgtest"
)

// relay passes connections on to PostgreSQL, and can cut one in place of delivering an answer.
type relay struct {
	// database reaches the server through the relay.
	database pgtest.Database

	// answersLeft counts down with each answer. The one that brings it to zero is lost.
	answersLeft atomic.Int64
	// losesAll makes the relay lose every answer.
	losesAll atomic.Bool
	// resets makes a cut a TCP reset, and not an orderly close.
	resets atomic.Bool
	// cuts counts the answers that were lost.
	cuts atomic.Int64
}

func newRelay(t *testing.T, database pgtest.Database) *relay {
	address, err := url.Parse(database.DSN)
	require.NoError(t, err)
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	serverAddress := address.Host
	address.Host = listener.Addr().String()
	r := &relay{database: pgtest.Database{Driver: database.Driver, DSN: address.String()}}

	var running sync.WaitGroup
	running.Go(func() {
		for {
			client, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			running.Go(func() { r.serve(client, serverAddress) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		running.Wait()
	})
	return r
}

func (r *relay) serve(client *net.TCPConn, serverAddress string) {
	defer client.Close()
	server, err := net.Dial("tcp", serverAddress)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()

	answer := make([]byte, 64<<10)
	for {
		size, err := server.Read(answer)
		if err != nil {
			return
		}
		isLost := r.answersLeft.Add(-1) == 0 || r.losesAll.Load()
		if isLost {
			r.cuts.Add(1)
			if r.resets.Load() {
				_ = client.SetLinger(0)
			}
			return
		}
		if _, err := client.Write(answer[:size]); err != nil {
			return
		}
	}
}

// loseEachAnswer calls test again and again. Each time, the test calls its argument with the work during which
// an answer is to be lost: first the first answer, then the second, and so on until the work needs no more.
func (r *relay) loseEachAnswer(t *testing.T, test func(whileLosingAnswer func(work func()))) {
	for answer := int64(1); ; answer++ {
		cutsBefore := r.cuts.Load()
		test(func(work func()) {
			r.answersLeft.Store(answer)
			defer r.answersLeft.Store(0)
			work()
		})
		if r.cuts.Load() == cutsBefore {
			require.Greater(t, answer, int64(1), "no answer was lost")
			return
		}
	}
}

// Package localserver runs the HTTP handler of a test server, on loopback or in
// memory, and injects faults into it. Packages casatest and nossotest share it.
package localserver

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"
)

// Server is a running HTTP server.
type Server struct {
	URL    string
	Client *http.Client // the only way to reach a server in memory

	http   *http.Server
	stop   context.CancelFunc
	closed <-chan struct{}
	active sync.WaitGroup
}

// Start serves handler. Like httptest, it panics if it cannot listen.
func Start(handler http.Handler, inMemory bool) *Server {
	ctx, stop := context.WithCancel(context.Background())
	transport := &http.Transport{
		MaxIdleConnsPerHost:   64,
		IdleConnTimeout:       30 * time.Second,
		ExpectContinueTimeout: time.Second,
	}
	s := &Server{Client: &http.Client{Transport: transport}, stop: stop, closed: ctx.Done()}

	var listener net.Listener
	if inMemory {
		pipes := &pipeListener{conns: make(chan net.Conn), closed: s.closed}
		listener, transport.DialContext = pipes, pipes.dial
	} else {
		var err error
		listener, err = net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			panic(fmt.Sprintf("listening on loopback: %v", err))
		}
	}
	s.URL = "http://" + listener.Addr().String()
	s.http = &http.Server{
		Handler:     handler,
		ErrorLog:    log.New(io.Discard, "", 0),
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	s.active.Go(func() { _ = s.http.Serve(listener) })
	return s
}

// Sleep waits for d, and reports false if the server was closed first.
func (s *Server) Sleep(d time.Duration) bool {
	if d <= 0 {
		return true
	}
	select {
	case <-time.After(d):
		return true
	case <-s.closed:
		return false
	}
}

// Close drops every connection and stops listening.
func (s *Server) Close() {
	s.stop()
	_ = s.http.Close()
	s.Client.CloseIdleConnections()
	s.active.Wait()
}

// pipeListener connects through net.Pipe. Under testing/synctest, time advances
// while a goroutine waits on a pipe, but not while it waits on a socket.
type pipeListener struct {
	conns  chan net.Conn
	closed <-chan struct{}
}

func (l *pipeListener) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	client, server := net.Pipe()
	select {
	case l.conns <- server:
		return client, nil
	case <-l.closed:
		return nil, net.ErrClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (*pipeListener) Close() error { return nil }

// Addr has port 0, so that a client that dials the URL over the network cannot reach another server.
func (*pipeListener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }

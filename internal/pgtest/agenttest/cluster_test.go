package agenttest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/casa-sdk/casa-go/casa/casatest"
	"github.com/casa-sdk/casa-go/internal/pgtest"
)

const replicaCount = 3

// direct keeps no connection, so none is left over from a replica that was killed.
var direct = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// moment is a point in a write at which its sender can be killed.
type moment string

const (
	beforeSending moment = "approved, and not yet sent"
	beforeAnswer  moment = "stored by Casa, and not yet answered"
)

type replica struct {
	*pgtest.Child
	addr string
}

// cluster is replicas that take requests in turn behind one URL, and the Casa that they write to.
type cluster struct {
	url  string
	home *casatest.Server

	t      *testing.T
	config replicaConfig
	ready  chan string
	killAt atomic.Value // of moment

	mu       sync.Mutex
	replicas []replica // the last one has the latest request
}

func newCluster(t *testing.T) *cluster {
	c := &cluster{t: t, home: casatest.NewServer(casatest.WithInMemory()), ready: make(chan string, 1)}
	t.Cleanup(c.home.Close)
	c.killAt.Store(moment(""))
	serve := func(h http.Handler) string {
		srv := httptest.NewServer(h)
		t.Cleanup(srv.Close)
		return srv.URL
	}

	reports := http.NewServeMux()
	reports.HandleFunc("/sending", func(http.ResponseWriter, *http.Request) { c.reach(beforeSending) })
	reports.HandleFunc("/ready", func(_ http.ResponseWriter, r *http.Request) {
		addr, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		c.ready <- string(addr)
	})
	casaURL := serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.home.ServeHTTP(w, r) // whose short answer stays in w's buffer until this returns
		c.reach(beforeAnswer)
	}))
	c.config = replicaConfig{
		Database: pgtest.Postgres(t),
		CasaURL:  casaURL,
		Key:      c.home.Key,
		TestURL:  serve(reports),
		Receipt:  "paid in full",
	}
	c.url = serve(&httputil.ReverseProxy{
		Transport:    direct.Transport,
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(&url.URL{Scheme: "http", Host: c.next()}) },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	})
	c.fill()
	return c
}

// fill starts replicas until there are three.
func (c *cluster) fill() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.replicas) < replicaCount {
		child := replicaProgram.Start(c.t, c.config)
		select {
		case addr := <-c.ready:
			c.replicas = append(c.replicas, replica{child, addr})
		case <-child.Exited:
			c.t.Fatal("a replica has ended: ", child.Output(c.t))
		}
	}
}

func (c *cluster) next() (addr string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	first := c.replicas[0]
	c.replicas = append(slices.Delete(c.replicas, 0, 1), first)
	return first.addr
}

func (c *cluster) killLatest() {
	c.mu.Lock()
	defer c.mu.Unlock()
	last := len(c.replicas) - 1
	c.replicas[last].Kill()
	c.replicas = c.replicas[:last]
}

func (c *cluster) reach(m moment) {
	if c.killAt.CompareAndSwap(m, moment("")) {
		c.killLatest()
	}
}

// restart replaces every replica by one that does not have the receipt.
func (c *cluster) restart() {
	for range replicaCount {
		c.killLatest()
	}
	c.config.Receipt = ""
	c.fill()
}

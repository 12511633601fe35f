package main

import (
	"cmp"
	"errors"
	"net"
	"net/netip"
	"os"
	"regexp"
	"strings"

	"github.com/casa-sdk/casa-go/examples/internal/connect"
)

// The key is printed for a shell to read, so it may hold nothing that needs quotes.
var plainKey = regexp.MustCompile(`^[\w.+/=-]+$`)

// checkKey rejects a key that cannot be printed safely: one that needs quotes, or one that the environment shows to
// belong to a real account.
func checkKey(key string) error {
	holds := func(variable string) bool { return strings.TrimSpace(os.Getenv(variable)) == key }
	switch {
	case key == "":
		return nil
	case holds(connect.RealKey), holds(connect.SandboxKey) && os.Getenv("CASA_BASE_URL") == "":
		return errors.New("-key is the key of a real account, and would be printed: make one up")
	case !plainKey.MatchString(key):
		return errors.New("-key may hold only letters, digits and the characters _ . + / = -")
	}
	return nil
}

// loopbackAddr reads "4010", ":4010", "localhost:4010" or a loopback address with its port.
func loopbackAddr(text string) (netip.AddrPort, error) {
	if !strings.Contains(text, ":") {
		text = ":" + text
	}
	text = strings.TrimSuffix(strings.TrimPrefix(text, "http://"), "/")
	host, port, _ := net.SplitHostPort(text) // after an error the port is empty, which is rejected below
	if strings.EqualFold(host, "localhost") {
		host = ""
	}
	addr, err := netip.ParseAddrPort(net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if err != nil || !addr.Addr().IsLoopback() {
		return addr, errors.New("-addr must be a port, or a loopback address and a port such as 127.0.0.1:4010: " +
			"the sandbox serves only this machine")
	}
	return addr, nil
}

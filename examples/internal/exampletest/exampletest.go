// Package exampletest keeps the examples' tests away from real accounts.
package exampletest

import (
	"testing"

	"github.com/casa-sdk/casa-go/casa/casatest"
)

// Point sets the environment so that an example uses the server at baseURL, with key as its sandbox key. It clears
// the variables of any real account. With empty arguments, the example uses its built-in sandbox.
func Point(t *testing.T, baseURL, key string) {
	t.Setenv("CASA_BASE_URL", baseURL)
	t.Setenv("CASA_SANDBOX_KEY", key)
	t.Setenv("CASA_KEY", "")
	t.Setenv("CASA_HOME", "")
	t.Setenv("CASA_ACCOUNT", "")
}

// Sandbox starts a sandbox that the test can look into, and points the example at it.
func Sandbox(t *testing.T, opts ...casatest.Option) *casatest.Server {
	srv := casatest.NewServer(opts...)
	t.Cleanup(srv.Close)
	Point(t, srv.URL, srv.Key)
	return srv
}

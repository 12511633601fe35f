package connect

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// These are the environment variables that hold an API key.
const (
	RealKey    = "CASA_KEY"
	SandboxKey = "CASA_SANDBOX_KEY"
)

// DefaultName is the name of the account that is used when CASA_ACCOUNT is unset. Setting CASA_ACCOUNT to it
// selects that same account.
const DefaultName = "default"

// Account is the account that an example will act on. It holds no key.
type Account struct {
	// Name is for casa.WithStore. It stays the same when the key is replaced.
	Name string
	// Variable is RealKey or SandboxKey, or empty for the built-in sandbox.
	Variable string
	// Named is whether the user has said which account this is, with CASA_ACCOUNT.
	Named bool
	// KeyMark is a fingerprint of the API key. It shows whether the key has changed, without revealing the key.
	KeyMark string

	baseURL string
}

// Choose picks the account of CASA_KEY only if the user gave -real, because
// nothing that an example writes can be deleted through the API. Otherwise it
// picks that of CASA_SANDBOX_KEY, or the built-in sandbox if that is not set.
func Choose(useReal bool) (Account, error) {
	switch {
	case useReal && os.Getenv(RealKey) == "":
		return Account{}, errors.New("for -real, set " + RealKey + " to the account's key")
	case useReal:
		return accountOf(RealKey)
	case os.Getenv(SandboxKey) != "":
		return accountOf(SandboxKey)
	}
	return Account{Name: "built-in sandbox"}, nil
}

func accountOf(variable string) (Account, error) {
	key, err := transport.ParseSecret(os.Getenv(variable))
	if err != nil {
		return Account{}, fmt.Errorf("the key in %s %w", variable, err)
	}
	base, err := transport.ParseURL(cmp.Or(os.Getenv("CASA_BASE_URL"), spec.BaseURL), key)
	if err != nil {
		return Account{}, fmt.Errorf("CASA_BASE_URL %w", err)
	}
	// The name has only the host, so that every way of writing one URL gives the same name.
	name := variable + " at " + base.Host
	given := strings.TrimSpace(os.Getenv("CASA_ACCOUNT"))
	switch {
	case given == "" || given == DefaultName:
	case variable == RealKey:
		name = given
	default:
		// A run on a sandbox must not mark the real account's writes as done.
		name = given + ", " + name
	}
	return Account{
		Name:     name,
		Variable: variable,
		Named:    given != "",
		KeyMark:  key.Mark("examples")[:16],
		baseURL:  base.String(),
	}, nil
}

// BuiltIn reports whether the account is the sandbox that ends with the
// program. Its records are lost then, so no store of its writes may be kept.
func (a Account) BuiltIn() bool { return a.Variable == "" }

// IgnoresRealKey reports whether CASA_KEY is set and will not be used.
func (a Account) IgnoresRealKey() bool { return a.Variable != RealKey && os.Getenv(RealKey) != "" }

// Open builds a client with opts, and says on log which account it leads to.
// If CASA_KEY is ignored, it says so on standard error.
func (a Account) Open(log io.Writer, opts ...casa.Option) (*Casa, error) {
	if a.IgnoresRealKey() {
		fmt.Fprintln(os.Stderr, RealKey+" is set, but this run does not use it and will not reach its account.")
	}
	conn := &Casa{BaseURL: a.baseURL}
	key := os.Getenv(a.Variable)
	defaults := []casa.Option{casa.WithHome(os.Getenv("CASA_HOME"))}
	notice := fmt.Sprintf("Using the account of %s at %s.", a.Variable, a.baseURL)
	if a.BuiltIn() {
		conn.Sandbox = casatest.NewServer(casatest.WithHousehold())
		conn.BaseURL, key = conn.Sandbox.URL, conn.Sandbox.Key
		defaults = []casa.Option{casa.WithoutRateLimit()}
		notice = "Using the built-in sandbox, which ends with this program. " +
			"To keep records, see go run ./examples/sandbox."
	}
	defaults = append(defaults, casa.WithBaseURL(conn.BaseURL))
	client, err := casa.NewClient(key, append(defaults, opts...)...)
	if err != nil {
		conn.closeSandbox()
		return nil, err
	}
	conn.Client = client
	fmt.Fprintln(log, notice)
	return conn, nil
}

// Package casatest is a sandbox: a stand-in for Casa that runs in your process, for tests and examples.
//
//	srv := casatest.NewServer()
//	defer srv.Close()
//	client := srv.Client()
//
// The sandbox is written from Casa's API guide (https://dear.casa/docs/agent-api.md), which this
// package calls the guide, and shares no code with Casa. It words its responses differently, so
// assert on records and not on a result's text.
//
// All the tools work on stored records, under the guide's rules for keys, scopes, permissions,
// argument shapes and limits. A test can:
//
//   - add what the API cannot create ([Server.AddZone], [Server.AddMindPage], [Server.SetDocumentAnswer]);
//   - start with sample records ([WithHousehold]);
//   - give a read tool a canned response ([Server.SetAnswer]);
//   - change the account ([Server.RenameHome], [Server.DeleteRecord], [Server.Deny], [Server.RevokeKey]);
//   - make calls fail ([Server.Inject]);
//   - read back what happened ([Server.Calls], [Server.Records], [Server.Files], [Server.Activity]).
//
// # Terms
//
//   - A refusal is an HTTP 200 response with ok:false. The client returns it as a result, not as an error.
//   - The Mind is the memory that Casa's own assistant keeps about the household, as linked pages.
//     A memory suggestion proposes something for it to remember.
//   - Activity is a home's timeline in the Casa app, where each write through the API leaves an entry.
//
// # What it leaves out
//
// Its responses contain no more than the guide promises. A list has only the fields and ids
// that the guide names: list_services leaves out paused and cancelled services,
// and list_recent_activity shows neither a write's correlation ID nor its
// record's name. A tool whose record cannot hold files drops them without
// saying so. A home must be named exactly, and a refusal names no other home.
// A repeated write or memory suggestion makes a second record.
//
// # Where the guide is silent
//
// The sandbox has to choose, and Casa may choose otherwise:
//
//   - A missing or malformed argument gets a 400. So does a required number that is out of
//     range, and a year before 1500 or after 2200.
//   - A string that is not among the values that the guide lists for its argument gets a refusal.
//     So does any other number that is out of range, except for the argument "limit".
//   - An unknown argument is ignored.
//   - Ids are UUIDs, and a list has one record on each line. So [casa.Result.Find] can
//     parse every list of the sandbox, which does not prove that it can parse Casa's.
//   - The calendar also shows the open tasks that are due, without their ids.
//   - A call that uses the old name of a renamed home gets a refusal.
//   - The argument "limit" defaults to 15, and a value that is too large is lowered to the maximum.
//     list_expenses shows the 5 largest expenses, and list_notes the first 60 characters of a note.
//   - A warranty or policy is listed as expiring for its last 30 days.
//   - attach_file and upload_to_files report the first file that they store as the created record.
//   - A disabled zone cannot be run. A stop ends all watering on the zone's
//     controller, and must name a zone if the home has several controllers.
//   - Today is the day in the process's time zone.
package casatest

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"slices"
	"sync"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/internal/localserver"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// DefaultHome is the account's only home, unless [WithHomes] names others.
const DefaultHome = "Maple House"

// Server is one Casa account. It is safe for concurrent use.
type Server struct {
	URL string // the base URL
	Key string // an API key that has every scope

	config
	local  *localserver.Server
	faults localserver.Faults

	mu           sync.Mutex
	keys         map[string]*apiKey
	assistantOff bool
	denied       map[permission]bool
	answers      map[[2]string]string // by filename and question
	scripted     map[string]string    // the responses that SetAnswer set, by tool
	suggested    window               // the recent memory suggestions
	suggesting   int                  // how many memory suggestions are in flight
	calls        []*Call
	store
}

type apiKey struct {
	scopes []string
	used   window
}

// Option configures a [Server].
type Option func(*config)

type config struct {
	inMemory, rateLimit bool
	household, forget   bool
	key                 string
	homeNames           []string
	observe             func(Call)
	keepMemory          func(suggestion string) bool
	editCatalog         func([]casa.CatalogTool) []casa.CatalogTool
}

// WithInMemory serves without sockets, as testing/synctest needs. Only
// [Server.Client] and [Server.HTTPClient] can then reach the server.
func WithInMemory() Option { return func(c *config) { c.inMemory = true } }

// WithRateLimit enforces Casa's limits, in sliding windows: 60 calls a minute
// for each key, and 10 memory suggestions a minute, one at a time. With it,
// [Server.Client] also keeps the client's own rate limiter, which it otherwise turns off.
func WithRateLimit() Option { return func(c *config) { c.rateLimit = true } }

// WithHomes gives the account these homes in place of [DefaultHome].
func WithHomes(names ...string) Option { return func(c *config) { c.homeNames = names } }

// WithHousehold fills the first home with a small invented household, so that
// every read tool has something to show. Its dates are counted from today. It
// leaves nothing in [Server.Calls] or [Server.Activity].
func WithHousehold() Option { return func(c *config) { c.household = true } }

// WithKey sets [Server.Key], which is otherwise random.
func WithKey(key string) Option { return func(c *config) { c.key = key } }

// WithCallObserver calls observe at the end of each call. It may do so from
// several goroutines at once.
func WithCallObserver(observe func(Call)) Option { return func(c *config) { c.observe = observe } }

// WithoutRecording keeps neither [Server.Calls] nor the bytes of files, so that
// a server that runs for long grows only by its records.
func WithoutRecording() Option { return func(c *config) { c.forget = true } }

// WithMemoryJudge calls keep to decide whether each memory suggestion is recorded. By default all
// are recorded, including duplicates.
func WithMemoryJudge(keep func(suggestion string) bool) Option {
	return func(c *config) { c.keepMemory = keep }
}

// WithCatalog calls edit to change the catalog before it is served, to simulate a newer
// version of Casa. The tools themselves work as before.
func WithCatalog(edit func([]casa.CatalogTool) []casa.CatalogTool) Option {
	return func(c *config) { c.editCatalog = edit }
}

// NewServer starts a Casa on loopback, with one home that holds only the
// standard folders. Close it when done.
func NewServer(opts ...Option) *Server {
	s := &Server{
		keys:     map[string]*apiKey{},
		denied:   map[permission]bool{},
		answers:  map[[2]string]string{},
		scripted: map[string]string{},
	}
	s.homeNames = []string{DefaultHome}
	for _, opt := range opts {
		opt(&s.config)
	}
	s.store = newStore(s.homeNames)
	s.Key = cmp.Or(s.key, randomKey())
	s.keys[s.Key] = &apiKey{scopes: spec.Scopes}
	if s.household {
		s.addHousehold()
	}
	s.local = localserver.Start(s, s.inMemory)
	s.URL = s.local.URL
	return s
}

// Close stops the server. What it stored can still be read back.
func (s *Server) Close() { s.local.Close() }

// NewKey returns a key that holds only those scopes. It panics on a scope that Casa does not have.
func (s *Server) NewKey(scopes ...string) string {
	for _, scope := range scopes {
		if !slices.Contains(spec.Scopes, scope) {
			panic("casatest: there is no scope " + scope)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	key := randomKey()
	s.keys[key] = &apiKey{scopes: slices.Clone(scopes)}
	return key
}

func randomKey() string { return "sandbox_" + rand.Text() }

// Client returns a client with [Server.Key]. It panics on a bad option.
func (s *Server) Client(opts ...casa.Option) *casa.Client { return s.ClientWithKey(s.Key, opts...) }

// ClientWithKey is [Server.Client] with another key, such as one from [Server.NewKey].
func (s *Server) ClientWithKey(key string, opts ...casa.Option) *casa.Client {
	all := []casa.Option{casa.WithBaseURL(s.URL)}
	if s.inMemory {
		all = append(all, casa.WithHTTPClient(s.HTTPClient()))
	}
	if !s.rateLimit {
		all = append(all, casa.WithoutRateLimit())
	}
	client, err := casa.NewClient(key, append(all, opts...)...)
	if err != nil {
		panic(err)
	}
	return client
}

// HTTPClient returns a client that reaches the server, even with [WithInMemory].
func (s *Server) HTTPClient() *http.Client { return s.local.Client }

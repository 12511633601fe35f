package casa_test

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/casa-sdk/casa-go/casa"
)

// timeline records when each request arrived, by its correlation ID.
type timeline struct {
	began time.Time
	list[string]
	calls sync.WaitGroup
}

func newTimeline() *timeline { return &timeline{began: time.Now()} }

// client returns a client whose server takes a second to respond. Its nth response is script[n], or else an OK.
func (l *timeline) client(t *testing.T, script map[int]*http.Response, opts ...casa.Option) *casa.Client {
	return fake(t, func(s sent) *http.Response {
		n := l.add(fmt.Sprint(s.CorrelationID, "@", time.Since(l.began)))
		time.Sleep(time.Second)
		if resp := script[n]; resp != nil {
			return resp
		}
		return respond(200, `{"ok":true,"recorded":true}`)
	}, opts...)
}

// start begins a call that must succeed, and returns once it is waiting.
func (l *timeline) start(
	t *testing.T, c *casa.Client, id string, call func(context.Context, *casa.Client, ...casa.CallOption) error,
) {
	l.calls.Go(func() { assert.NoError(t, call(t.Context(), c, casa.WithCorrelationID(id))) })
	synctest.Wait()
}

// finished waits for the calls, and returns each request as "ID@time".
func (l *timeline) finished() []string {
	l.calls.Wait()
	return l.all()
}

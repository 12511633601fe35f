package nosso

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/casa-sdk/casa-go/internal/transport"
)

// roundTripper sends one session's HTTP requests, which go-sdk makes, through package transport.
//
// It turns an error status or a malformed body into an error of that one
// request. If go-sdk saw such a response, it would end the whole session.
type roundTripper struct {
	client  *Client
	session *session
}

// RoundTrip implements [http.RoundTripper].
func (rt roundTripper) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Body != nil {
		defer req.Body.Close()
	}
	if rt.session.aborted.Load() {
		return nil, mcp.ErrConnectionClosed
	}
	tracker, err := beginRequest(req)
	if err != nil {
		return nil, err
	}
	outcome := rt.client.transport.Do(req.Context(), &transport.Request{
		Method:      req.Method,
		URL:         req.URL,
		Header:      req.Header,
		Body:        req.GetBody,
		Length:      req.ContentLength,
		Effect:      tracker.effect,
		Slow:        tracker.call.isMessage(),
		TakesStream: true,
		Queues:      rt.client.queues,
		RateLimited: tracker.rateLimited,
		StatusError: func(status transport.Status) error { return statusError(req, status) },
	})
	resp := outcome.Response
	if outcome.IsStream() {
		tracker.record(outcome)
		resp.Body = &eventStream{ReadCloser: resp.Body, tracker: tracker}
		return resp, nil
	}

	defer tracker.endRequest()
	expectsJSON := outcome.Err == nil && resp.StatusCode == http.StatusOK && len(outcome.Body) > 0
	if expectsJSON && !json.Valid(outcome.Body) {
		outcome.Err = fmt.Errorf("HTTP 200 without JSON: %q", transport.Excerpt(string(outcome.Body)))
	}
	tracker.record(outcome)
	if outcome.Err != nil {
		return nil, outcome.Err
	}
	resp.Body = io.NopCloser(bytes.NewReader(outcome.Body))
	return resp, nil
}

// eventStream is the body of a response in server-sent events. It records a read error, which go-sdk discards.
type eventStream struct {
	io.ReadCloser
	tracker *tracker
}

func (s *eventStream) Read(p []byte) (int, error) {
	n, err := s.ReadCloser.Read(p)
	if err != nil && err != io.EOF {
		s.tracker.record(transport.Outcome{Err: err})
	}
	return n, err
}

func (s *eventStream) Close() error {
	defer s.tracker.endRequest()
	return s.ReadCloser.Close()
}

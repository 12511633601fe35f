package nosso

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/casa-sdk/casa-go/internal/transport"
)

// bridge sends go-sdk's requests through package transport. It fails a request
// rather than hand over a bad answer, on which go-sdk would end the session.
type bridge struct{ client *Client }

func (b bridge) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		defer r.Body.Close()
	}
	f, err := depart(r)
	if err != nil {
		return nil, err
	}
	req := &transport.Request{
		Tool: f.call.Tool, Method: r.Method, URL: r.URL, Header: r.Header, Body: r.GetBody, Length: r.ContentLength,
		Queues: b.client.queues, Slow: f.call.Tool == tellTool, StatusError: statusError,
	}
	resp, err := b.client.transport.Do(r.Context(), req)
	if err == nil && strings.HasPrefix(strings.ToLower(resp.Header.Get("Content-Type")), "text/event-stream") {
		f.report(req.Report, nil)
		resp.Body = &stream{ReadCloser: resp.Body, flight: f}
		return resp, nil
	}
	defer f.arrive()
	if err == nil {
		err = b.buffer(resp)
	}
	f.report(req.Report, err)
	if err != nil {
		return nil, err
	}
	return resp, nil
}

// buffer reads an answer that is not a stream.
func (b bridge) buffer(resp *http.Response) error {
	body, err := io.ReadAll(resp.Body)
	_ = resp.Body.Close()
	resp.Body = io.NopCloser(bytes.NewReader(body))
	if err == nil && len(body) > 0 && resp.StatusCode == http.StatusOK && !json.Valid(body) {
		return fmt.Errorf("HTTP 200 without JSON: %q", transport.Excerpt(b.client.transport.Key.Text(string(body))))
	}
	return err
}

// stream is an SSE answer. It keeps the reason why it broke, which go-sdk drops.
type stream struct {
	io.ReadCloser
	flight *flight
}

func (s *stream) Read(p []byte) (int, error) {
	n, err := s.ReadCloser.Read(p)
	if err != nil && err != io.EOF {
		s.flight.report(transport.Report{}, err)
	}
	return n, err
}

func (s *stream) Close() error {
	defer s.flight.arrive()
	return s.ReadCloser.Close()
}

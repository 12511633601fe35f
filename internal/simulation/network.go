package simulation

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"strconv"
	"time"

	"github.com/casa-sdk/casa-go/gen"
)

var (
	errRefused  = errors.New("connection refused")
	errReset    = errors.New("connection reset")
	errPanicked = errors.New("panic in the transport")
)

// uplink is the [http.RoundTripper] of one process. It carries requests to the sandbox, and injects faults.
type uplink struct{ *process }

func (u uplink) RoundTrip(httpRequest *http.Request) (*http.Response, error) {
	if httpRequest.Body != nil {
		defer httpRequest.Body.Close()
	}
	request := newAttempt(u.callOf(httpRequest.Context()), httpRequest)
	request.call.recordAttempt()
	response, err := u.exchange(request, httpRequest)
	u.recordOutcome(request, response, err)
	return response, err
}

// exchange takes one request to Casa, and brings back the response.
func (u uplink) exchange(request *httpAttempt, httpRequest *http.Request) (*http.Response, error) {
	w, ctx, call := u.world, httpRequest.Context(), request.call
	rng := w.randomForStep(call, 0)
	request.fault = u.requestFault(rng)
	if !sleep(ctx, rng.duration(time.Millisecond, 20*time.Millisecond)) {
		return nil, context.Cause(ctx)
	}
	if request.fault == connectionRefused {
		w.recordFault(call, connectionRefused)
		return nil, errRefused
	}
	u.traceHeader(httpRequest)
	body, err := u.readBody(request, rng, httpRequest)
	if err != nil {
		w.log(call, "  the request breaks off: %v", err)
		return nil, err
	}

	request.decode(body)
	u.chooseFinalFault(request)
	response, err := u.transmit(request, rng, httpRequest, body)
	switch {
	case !u.waitUntilThawed():
		return nil, errDead
	case err != nil:
		return nil, err
	}
	switch request.fault {
	case transportPanics:
		panic(errPanicked)
	case transportSendsTwice:
		u.traceHeader(httpRequest)
		return u.tooManyRequests(call, rng), nil
	case rateLimited:
		return u.tooManyRequests(call, rng), nil
	}
	return faultyResponse(request.fault, response)
}

// chooseFinalFault revises the request's fault, now that its tool is known.
func (u uplink) chooseFinalFault(request *httpAttempt) {
	onlyForWrites := request.fault == transportPanics || request.fault == casaRefuses || request.fault == casaForbids
	if request.isRead && onlyForWrites {
		request.fault = noFault // The SDK's own reads have no caller to recover a panic, and need no permission.
	}
	if request.fault == noFault {
		request.outage = u.world.outageFor(request)
	}
	if request.outage != nil {
		request.fault = request.outage.fault
	}
	if request.fault != noFault {
		u.world.recordFault(request.call, request.fault)
	}
}

func (u uplink) tooManyRequests(call *apiCall, rng random) *http.Response {
	w, seconds := u.world, pick(rng, 1, 1, 5, 20, 60)
	w.mu.Lock()
	defer w.mu.Unlock()
	call.retryAfter = period{w.now(), w.now() + time.Duration(seconds)*time.Second}
	response := newResponse(http.StatusTooManyRequests, `{"error":"over the rate limit"}`)
	response.Header.Set("Retry-After", strconv.Itoa(seconds))
	return response
}

// traceHeader calls the httptrace hooks that net/http calls when it writes a request's header.
func (u uplink) traceHeader(httpRequest *http.Request) {
	hooks := httptrace.ContextClientTrace(httpRequest.Context())
	if hooks != nil && hooks.GotConn != nil {
		hooks.GotConn(httptrace.GotConnInfo{Conn: u.world.conn, Reused: true})
	}
	if hooks != nil && hooks.WroteHeaderField != nil {
		hooks.WroteHeaderField("Authorization", httpRequest.Header["Authorization"])
	}
}

// readBody reads the last byte separately, so that a fault can strike just before the request is complete.
func (u uplink) readBody(request *httpAttempt, rng random, httpRequest *http.Request) ([]byte, error) {
	ctx, call := httpRequest.Context(), request.call
	if !u.waitUntilThawed() {
		return nil, errDead
	}
	if httpRequest.Body == nil {
		return nil, nil
	}
	body := make([]byte, httpRequest.ContentLength)
	if _, err := io.ReadFull(httpRequest.Body, body[:len(body)-1]); err != nil {
		return nil, err
	}
	if u.faultOccurs(rng, uplinkSlow) {
		call.countFault(uplinkSlow)
		sleep(ctx, rng.duration(50*time.Millisecond, 30*time.Second))
	}
	switch {
	case !u.survives(call, rng, 6):
		return nil, errDead
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case request.fault == connectionCut:
		u.world.recordFault(call, connectionCut)
		return nil, errReset
	}
	_, err := io.ReadFull(httpRequest.Body, body[len(body)-1:])
	return body, err
}

// transmit puts a request on the network, and waits for as long as its response takes.
// The response is nil if Casa has not carried out the request by then.
func (u uplink) transmit(request *httpAttempt, rng random, sent *http.Request, body []byte) (*http.Response, error) {
	w := u.world
	toCasa := u.networkDelay(rng)
	wait := toCasa + w.casaLatency + u.networkDelay(rng)
	switch request.fault {
	case errorThenArrives:
		wait, toCasa = toCasa/2, rng.duration(toCasa, maxFlight)
	case responseNeverComes:
		wait = time.Hour
	case casaHangs:
		wait += request.outage.to - w.now()
	}
	w.recordSent(request, toCasa)

	responses := make(chan *http.Response, 1)
	if request.fault.reachesCasa() {
		received := &http.Request{
			Method: sent.Method, URL: sent.URL, Header: sent.Header.Clone(), Body: io.NopCloser(bytes.NewReader(body)),
		}
		time.AfterFunc(toCasa, func() {
			responses <- w.deliver(request, received) //nolint:bodyclose // The client closes it.
		})
	}
	if !sleep(sent.Context(), wait) {
		w.log(request.call, "  stops waiting for the response")
		return nil, context.Cause(sent.Context())
	}
	select {
	case response := <-responses:
		return response, nil
	default:
		return nil, nil
	}
}

func (u uplink) networkDelay(rng random) time.Duration {
	if u.faultOccurs(rng, casaSlow) {
		return rng.duration(200*time.Millisecond, maxDelay)
	}
	return rng.duration(5*time.Millisecond, 80*time.Millisecond)
}

// deliver has the sandbox carry out a request.
func (w *world) deliver(request *httpAttempt, received *http.Request) *http.Response {
	w.mu.Lock()
	defer w.mu.Unlock()
	response := httptest.NewRecorder()
	w.casa.ServeHTTP(response, received)
	if request.isRead {
		return response.Result()
	}

	var answer gen.ToolAnswer
	err := json.Unmarshal(response.Body.Bytes(), &answer)
	refused := answer.OK != nil && !*answer.OK
	switch {
	case refused && w.isRefusalExpected(request):
		request.refusedBySandbox = true
		w.log(request.call, "  CASA REFUSES %s", request.Tool)
	case refused || err != nil || response.Code != http.StatusOK:
		w.fail("Casa cannot carry out what was sent", "%v sent %v: %s", request.call, request, response.Body)
	default:
		request.stored = true
		if answer.Created != nil {
			request.recordID = answer.Created.ID
		}
		w.log(request.call, "  CASA CARRIES OUT %s %s", request.Tool, request.recordID)
		w.onStored(request)
	}
	return response.Result()
}

// faultyResponse returns what the client gets in place of Casa's response.
func faultyResponse(kind fault, response *http.Response) (*http.Response, error) {
	switch kind {
	case noFault:
		return response, nil
	case casaRefuses:
		return newResponse(http.StatusOK, `{"ok":false,"result":"Not now."}`), nil
	case casaForbids:
		return newResponse(http.StatusForbidden, `{"error":"forbidden"}`), nil
	case errorBefore:
		return newResponse(http.StatusServiceUnavailable, "unavailable"), nil
	case errorAfter:
		return newResponse(http.StatusInternalServerError, "internal error"), nil
	case errorThenArrives:
		return newResponse(http.StatusGatewayTimeout, "gateway timeout"), nil
	}
	return nil, errReset
}

func newResponse(status int, body string) *http.Response {
	return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(bytes.NewBufferString(body))}
}

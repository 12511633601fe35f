package transport

import (
	"errors"
	"net"
	"net/http"
	"regexp"
	"strings"
)

// verdict is what the evidence shows about a finished attempt.
type verdict struct {
	delivered bool // the server may have carried out the request
	retryNow  bool // the failure was transient, and an immediate retry is safe
}

// judge gives the verdict on an attempt that ended with a status code or with err.
//
// The main evidence is the body: a server cannot carry out a request that it got only
// part of. judge closes the body first, so that the verdict cannot become wrong later.
func (a *attempt) judge(req *Request, statusCode int, err error) verdict {
	bodySent, bodyErr := a.body.finish()
	a.mu.Lock()
	defer a.mu.Unlock()

	switch {
	case a.sends > 1:
		// The HTTP transport retried by itself, so we never saw how its first request ended.
		return verdict{delivered: true}
	case bodyErr != nil:
		return verdict{}
	case statusCode == http.StatusExpectationFailed:
		// If our Expect header was the cause, the retry goes without it.
		return verdict{retryNow: a.awaitingContinue.Load()}
	case statusCode != 0:
		// A mock transport has no connection, and may respond without reading the body.
		answeredByMock := a.conn == nil && !req.HasFiles
		return verdict{delivered: (bodySent || answeredByMock) && !isRejection(statusCode)}
	case isUnprocessedByHTTP2(err):
		return verdict{retryNow: true}
	case !isConnectionLost(err):
		return verdict{delivered: bodySent}
	case a.skippedExpect.Load() && !bodySent:
		// The server may have rejected the upload and closed the connection before we
		// could read its status. The retry sends Expect, so it will get that status.
		return verdict{retryNow: true}
	case a.responseStarted.Load():
		return verdict{delivered: bodySent}
	case req.Body != nil && !bodySent:
		// A server may close an idle connection at any time. It may also close
		// a new HTTP/2 connection if it is restarting.
		return verdict{retryNow: a.connReused || isHTTP2(a.conn)}
	}
	return verdict{delivered: bodySent, retryNow: a.connReused && req.Effect == Harmless}
}

// isRejection reports whether a status says that the request was not carried out.
// 302 and 303 are not rejections, because servers also send them after acting.
func isRejection(statusCode int) bool {
	switch statusCode {
	case http.StatusMovedPermanently, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return true
	}
	return statusCode/100 == 4
}

// unprocessedText matches net/http's errors for an HTTP/2 stream that the server refused,
// or that came after the last stream of a GOAWAY. net/http exports no type for them.
// The whole text must match, because other errors quote text that the server chose.
var unprocessedText = regexp.MustCompile(`^http2: Transport(` +
	` received GOAWAY from server ErrCode:[A-Z_]+|` +
	`: cannot retry err \[(http2: Transport received Server's graceful shutdown GOAWAY|` +
	`stream error: stream ID \d+; REFUSED_STREAM; received from peer)\]` +
	` after Request\.Body was written; define Request\.GetBody to avoid this error)$`)

// isUnprocessedByHTTP2 reports whether HTTP/2 guarantees that the server did not process the request.
func isUnprocessedByHTTP2(err error) bool {
	for ; err != nil; err = errors.Unwrap(err) {
		if unprocessedText.MatchString(err.Error()) {
			return true
		}
	}
	return false
}

// isConnectionLost reports whether err is a failure of the connection. A timeout
// is not, and neither is an HTTP/2 stream that the server reset on a live connection.
func isConnectionLost(err error) bool {
	if err == nil {
		return false
	}
	if netErr, ok := errors.AsType[net.Error](err); ok && netErr.Timeout() {
		return false
	}
	return !strings.Contains(err.Error(), "stream error: ")
}

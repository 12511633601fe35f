package transport

import (
	"cmp"
	"errors"
	"io"
	"sync"
	"time"
)

const maxAnswerBytes = 16 << 20

// AnswerTimeouts is how many timeouts an answer may take in all, so that one that trickles still ends.
const AnswerTimeouts = 20

var errSealed = errors.New("the request body is closed")

// requestBody counts what a transport takes. Once it is closed the count is
// final, so a body that is short of its length can never arrive.
type requestBody struct {
	src        io.ReadCloser
	length     int64
	beforeRead func()            // may be nil; runs before the first read, with no lock held
	moved      func(taken int64) // hears of each read
	beforeLast func() error      // may be nil; its error keeps the last bytes back

	mu              sync.Mutex
	reading, closed bool
	taken           int64
	err             error // of the source, or of beforeLast
}

func (b *requestBody) Read(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.taken == b.length {
		// Transports read once more to see the end, perhaps after the answer closed us.
		return 0, io.EOF
	}
	if b.closed || b.err != nil {
		return 0, cmp.Or(b.err, errSealed)
	}

	// Unlocked, so that sealing never waits for a slow disk.
	b.reading = true
	b.mu.Unlock()
	if b.beforeRead != nil && b.taken == 0 {
		b.beforeRead()
	}
	n, err := b.src.Read(p[:min(len(p), readLimit(b.length))])
	b.mu.Lock()
	b.reading = false
	if b.closed {
		_ = b.src.Close()
		return 0, errSealed
	}

	if n > 0 {
		b.moved(b.taken + int64(n))
	}
	if b.taken+int64(n) == b.length && b.beforeLast != nil {
		b.mu.Unlock()
		err = b.beforeLast()
		b.mu.Lock()
		if b.closed {
			return 0, errSealed
		}
		if b.err = err; err != nil {
			return 0, err
		}
	}
	b.taken += int64(n)
	if b.taken == b.length {
		return n, io.EOF
	}
	b.err = err
	return n, err
}

func (b *requestBody) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	mine := !b.closed && !b.reading
	b.closed = true
	if mine {
		return b.src.Close()
	}
	return nil
}

// seal closes the body, and returns whether all of it was taken and how its source failed.
func (b *requestBody) seal() (whole bool, err error) {
	if b == nil {
		return false, nil
	}
	_ = b.Close()
	return b.taken == b.length, b.err
}

// answerBody caps an answer's size and time.
type answerBody struct {
	src   io.ReadCloser
	x     *exchange
	read  int64
	began time.Time
}

func (b *answerBody) Read(p []byte) (int, error) {
	n, err := b.src.Read(p)
	b.read += int64(n)
	switch {
	case b.read > maxAnswerBytes:
		return 0, ErrAnswerTooLarge
	case errors.Is(err, io.EOF):
	case err != nil:
		err = b.x.explain(err)
	case time.Since(b.began)/AnswerTimeouts > b.x.timeout:
		err = stalled("the answer had not ended after %s", AnswerTimeouts*b.x.timeout)
	case n > 0:
		b.x.progressed()
	}
	return n, err
}

// Close ends the exchange, which a stream has kept open.
func (b *answerBody) Close() error {
	defer b.x.end()
	return b.src.Close()
}

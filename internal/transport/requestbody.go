package transport

import (
	"errors"
	"io"
	"sync"
)

var errBodyClosed = errors.New("the request body is closed")

// requestBody wraps a request's body and counts the bytes that the HTTP transport reads. After Close, Read returns
// no more bytes. So if part of the body was unread at Close, the server can never receive the whole request.
type requestBody struct {
	source io.ReadCloser
	length int64

	onProgress      func(total int64) // called after each read, with the bytes read so far
	beforeFirstRead func()            // may be nil
	beforeLastByte  func() error      // may be nil; see [Request.BeforeLastByte]

	// mu is released while the source or a "before" hook runs, so that Close
	// never waits for a slow disk or store.
	mu        sync.Mutex
	reading   bool // a read of the source is under way
	closed    bool
	bytesRead int64
	err       error // from the source or beforeLastByte
}

func (b *requestBody) Read(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.bytesRead == b.length:
		// Transports read once more to see the end, perhaps after the body has been closed.
		return 0, io.EOF
	case b.err != nil:
		return 0, b.err
	case b.closed:
		return 0, errBodyClosed
	}

	n, err := b.readSource(p[:min(len(p), maxReadSize(b.length))])
	if b.closed {
		_ = b.source.Close() // Close could not do this during the read
		return 0, errBodyClosed
	}
	total := b.bytesRead + int64(n)
	if n > 0 {
		b.onProgress(total)
	}
	if total != b.length {
		b.bytesRead, b.err = total, err
		return n, err
	}

	if err := b.approveLastByte(); err != nil {
		return 0, err
	}
	b.bytesRead = total
	return n, io.EOF
}

// readSource reads from the source. It is called with mu held.
func (b *requestBody) readSource(p []byte) (n int, err error) {
	isFirst := b.bytesRead == 0
	b.reading = true
	b.withoutLock(func() {
		if isFirst && b.beforeFirstRead != nil {
			b.beforeFirstRead()
		}
		n, err = b.source.Read(p)
	})
	b.reading = false
	return n, err
}

// approveLastByte returns nil if the end of the body may be sent. It is called with mu held.
func (b *requestBody) approveLastByte() (err error) {
	if b.beforeLastByte == nil {
		return nil
	}
	b.withoutLock(func() { err = b.beforeLastByte() })
	if b.closed {
		return errBodyClosed
	}
	b.err = err
	return err
}

func (b *requestBody) withoutLock(f func()) {
	b.mu.Unlock()
	defer b.mu.Lock()
	f()
}

// Close closes the source once. If a read is under way, that read closes it when it returns.
func (b *requestBody) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return nil
	}
	b.closed = true
	if b.reading {
		return nil
	}
	return b.source.Close()
}

// finish closes the body, which may be nil. It reports whether the HTTP transport had
// read all of it, and any error of the source or of beforeLastByte.
func (b *requestBody) finish() (complete bool, err error) {
	if b == nil {
		return false, nil
	}
	_ = b.Close()
	return b.bytesRead == b.length, b.err
}

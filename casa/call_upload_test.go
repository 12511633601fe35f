package casa_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
	"github.com/casa-sdk/casa-go/gen"
)

func TestAnySizesNamesAndReadPatternsArriveIntact(t *testing.T) {
	noise := rand.NewChaCha8([32]byte{1})
	rng := rand.New(noise)
	pieces := []string{`"data":"`, `\`, `"`, "é", "領", "🏠", " ", "\n", "<&>", "]}", "\u2028", "a"}
	for range 200 {
		disk := &hookedFS{fstest.MapFS{}, func(f fs.File, p []byte) (int, error) { return f.Read(p[:1+rng.IntN(len(p))]) }}
		var files []casa.Attachment
		var want []gen.Attachment
		for i := range 1 + rng.IntN(5) {
			name := fmt.Sprint(i, pieces[rng.IntN(len(pieces))], pieces[rng.IntN(len(pieces))])
			data := make([]byte, []int{1, 26, 3000, 96<<10 - 3, 192<<10 - 3}[rng.IntN(5)]+rng.IntN(7))
			_, _ = noise.Read(data)
			disk.MapFS[name] = &fstest.MapFile{Data: data}
			file, err := casa.FSAttachment(disk, name)
			require.NoError(t, err)
			files = append(files, file)
			want = append(want, gen.Attachment{Filename: name, MIMEType: file.MIMEType, Data: data})
		}

		client := through(t, func(r *http.Request) (*http.Response, error) {
			var body []byte
			for err := error(nil); err == nil; {
				// The last byte is a guard against writing past the buffer.
				buf := append(make([]byte, 1+rng.IntN([]int{5, 100, 70000}[rng.IntN(3)])), '!')
				var n int
				n, err = r.Body.Read(buf[:len(buf)-1])
				body = append(body, buf[:n]...)
				require.EqualValues(t, '!', buf[len(buf)-1])
			}
			require.Len(t, body, int(r.ContentLength))
			var call gen.ToolCall
			require.NoError(t, json.Unmarshal(body, &call))
			require.Equal(t, want, call.Attachments)
			return respond(200, okAnswer), nil
		})
		require.NoError(t, write(t.Context(), client, casa.WithAttachments(files...)))
	}
}

func TestUploadIsSentAgainAfterA429WithProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, seen := limitedOnce(t)
		var reports list[[2]int64]
		require.NoError(t, write(t.Context(), client, attach(t, "a.pdf", make([]byte, 300<<10)),
			casa.WithProgress(func(sent, total int64) { reports.add([2]int64{sent, total}) })))

		first, second := seen.all()[0].body, seen.all()[1].body
		assert.Equal(t, first, second)
		got, total := reports.all(), int64(len(first))
		half := len(got) / 2
		assert.Greater(t, half, 1)
		assert.Equal(t, got[:half], got[half:])
		assert.Equal(t, [2]int64{total, total}, got[half-1])
	})
}

func TestOneAttachmentServesConcurrentCallsAndHoldsNothingOpen(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, start protocol) {
		data := bytes.Repeat([]byte("0123456"), 50000)
		disk := &countingFS{MapFS: fstest.MapFS{"a.txt": {Data: data}}}
		file, err := casa.FSAttachment(disk, "a.txt")
		require.NoError(t, err)
		srv := sandbox(t)
		_, client := start(t, srv.Key, srv.ServeHTTP)
		var calls sync.WaitGroup
		for range 8 {
			calls.Go(func() { assert.NoError(t, write(t.Context(), client, casa.WithAttachments(file))) })
		}
		calls.Wait()
		require.Len(t, srv.Files(), 8)
		for _, stored := range srv.Files() {
			assert.Equal(t, data, stored.Data)
		}
		assert.Zero(t, disk.open.Load())
	})
}

type countingFS struct {
	fstest.MapFS
	open atomic.Int32
}

type countedFile struct {
	fs.File
	open *atomic.Int32
}

func (c *countingFS) Open(name string) (fs.File, error) {
	c.open.Add(1)
	f, err := c.MapFS.Open(name)
	return countedFile{f, &c.open}, err
}

func (f countedFile) Close() error {
	f.open.Add(-1)
	return f.File.Close()
}

func TestChangedFileIsNeverStored(t *testing.T) {
	const size = 2 << 20
	changes := map[string]func(path string) error{
		"cut":     func(path string) error { return os.Truncate(path, size/2) },
		"grown":   func(path string) error { return os.Truncate(path, size+1) },
		"touched": func(path string) error { return os.Chtimes(path, time.Time{}, time.Unix(1e9, 0)) },
	}
	overBothProtocols(t, func(t *testing.T, start protocol) {
		srv := sandbox(t)
		front, client := start(t, srv.Key, srv.ServeHTTP)
		for name, change := range changes {
			// Before the call, while the file is sent, and while the next one is.
			for _, after := range []int64{-1, 1, 3 << 20} {
				path := tempFile(t, "scan.pdf", make([]byte, size))
				file, err := casa.FileAttachment(path)
				require.NoError(t, err)
				once := sync.OnceFunc(func() { assert.NoError(t, change(path)) })
				if after < 0 {
					once()
				}
				err = write(t.Context(), client, casa.WithAttachments(file), attach(t, "next.pdf", make([]byte, size)),
					casa.WithProgress(func(sent, _ int64) {
						if sent >= after {
							once()
						}
					}))
				require.ErrorIs(t, err, casa.ErrInvalid, name)
				require.ErrorContains(t, err, `"scan.pdf": it has changed`)
				require.NotErrorIs(t, err, casa.ErrOutcomeUnknown)
			}
		}
		front.Close()
		assert.Empty(t, srv.Calls())
	})
}

func TestStatusInTheMiddleOfAnUploadIsReported(t *testing.T) {
	big := attach(t, "scan.pdf", make([]byte, casa.MaxAttachmentBytes))
	overBothProtocols(t, func(t *testing.T, start protocol) {
		const announced = "Connection: close\r\n"
		for status, closing := range map[int]string{401: announced, 403: "", 413: announced, 429: "", 500: announced} {
			_, client := start(t, testKey, func(w http.ResponseWriter, r *http.Request) {
				if r.ProtoMajor == 2 {
					w.Header().Set("Retry-After", "3600")
					w.WriteHeader(status)
					return
				}
				// net/http's own server would linger. This one closes at once.
				if conn, _, err := http.NewResponseController(w).Hijack(); assert.NoError(t, err) {
					_, _ = fmt.Fprintf(
						conn,
						"HTTP/1.1 %d No\r\nRetry-After: 3600\r\n%sContent-Length: 0\r\n\r\n",
						status,
						closing,
					)
					_ = conn.Close()
				}
			})
			for range 5 {
				err := write(t.Context(), client, big, big)
				assert.Equal(t, status, as[*casa.APIError](t, err).StatusCode)
				require.NotErrorIs(t, err, casa.ErrOutcomeUnknown)
			}
		}
	})
}

func TestOKBeforeTheFilesIsNotBelieved(t *testing.T) {
	client := through(t, func(*http.Request) (*http.Response, error) { return respond(200, okAnswer), nil })
	require.ErrorContains(t, write(t.Context(), client, attach(t, "a", []byte("a"))), "before it had the whole request")
}

func TestLargestCallTakesConstantMemory(t *testing.T) {
	file, err := casa.FileAttachment(tempFile(t, "scan.pdf", make([]byte, casa.MaxAttachmentBytes)))
	require.NoError(t, err)
	client := through(t, func(r *http.Request) (*http.Response, error) {
		return respond(200, okAnswer), errOf(io.Copy(io.Discard, r.Body))
	})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	require.NoError(t, write(t.Context(), client, casa.WithAttachments(slices.Repeat([]casa.Attachment{file}, 5)...)))
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20))
}

func TestAttachmentsNeedTheirScope(t *testing.T) {
	srv := sandbox(t, casatest.WithInMemory())
	err := write(t.Context(), srv.ClientWithKey(srv.NewKey(casa.ScopeRecordWrite)), attach(t, "a", []byte("a")))
	assert.Equal(t, casa.ScopeFilesWrite, as[*casa.APIError](t, err).RequiredScope)
}

// hookedFS passes each read of its files through a function.
type hookedFS struct {
	fstest.MapFS
	read func(f fs.File, p []byte) (int, error)
}

type hookedFile struct {
	fs.File
	fsys *hookedFS
}

func (h *hookedFS) Open(name string) (fs.File, error) {
	f, err := h.MapFS.Open(name)
	return hookedFile{f, h}, err
}

func (f hookedFile) Read(p []byte) (int, error) { return f.fsys.read(f.File, p) }

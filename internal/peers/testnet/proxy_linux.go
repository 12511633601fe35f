package testnet

import (
	"bytes"
	"crypto/tls"
	"embed"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"text/template"
	"time"

	"github.com/stretchr/testify/require"
)

// Program is a reverse proxy's command.
type Program string

// The proxies. HAProxy 2.6 gives each HTTP/2 stream a window of 64 KiB.
const (
	Nginx   Program = "nginx"
	HAProxy Program = "haproxy"
)

// Config sets up a [Proxy]. Everything else has the program's defaults.
type Config struct {
	Program      Program
	HTTP1        bool // offer no HTTP/2
	RefuseExpect bool // answer a request that has an Expect header with 417

	// Patience is how long nginx waits for more of a request. Zero leaves its default, a minute.
	Patience time.Duration
}

// Proxy is a running nginx or HAProxy that speaks TLS.
type Proxy struct {
	Addr string

	process *os.Process
}

//go:embed *.conf
var configFiles embed.FS

var configTemplates = template.Must(template.ParseFS(configFiles, "*.conf"))

// NewProxy passes requests on to backend until the test ends.
// It skips the test if the program is not on the PATH.
func NewProxy(tb testing.TB, config Config, backend string) *Proxy {
	program, err := exec.LookPath(string(config.Program))
	if err != nil {
		tb.Skipf("%v; .ci/proxies fetches it", err)
	}
	// The program inherits its socket, so nothing else can take the port first.
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(tb, err)
	defer listener.Close()
	socket, err := listener.File()
	require.NoError(tb, err)
	defer socket.Close()
	addr, dir := listener.Addr().String(), tb.TempDir()

	var text, output bytes.Buffer
	require.NoError(tb, configTemplates.ExecuteTemplate(&text, string(config.Program)+".conf", struct {
		Config
		Addr, Backend, Certificate string
	}{config, addr, backend, CertificateFile()}))
	path := filepath.Join(dir, "proxy.conf")
	require.NoError(tb, os.WriteFile(path, text.Bytes(), 0o600))

	cmd := exec.CommandContext(tb.Context(), program, "-db", "-f", path)
	if config.Program == Nginx {
		cmd = exec.CommandContext(tb.Context(), program, "-e", "stderr", "-p", dir, "-c", path)
		cmd.Env = append(os.Environ(), "NGINX=3;")
	}
	cmd.ExtraFiles, cmd.Stdout, cmd.Stderr = []*os.File{socket}, &output, &output
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM} // a test that times out runs no cleanup
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	require.NoError(tb, cmd.Start())
	tb.Cleanup(func() {
		_ = cmd.Wait()
		if tb.Failed() && output.Len() > 0 {
			tb.Logf("%s said:\n%s", config.Program, &output)
		}
	})
	// Passing a socket makes it blocking, and nginx does not change that back.
	require.NoError(tb, syscall.SetNonblock(int(socket.Fd()), true))

	// A handshake shows that the proxy is ready.
	dialer := &net.Dialer{Timeout: 30 * time.Second}
	conn, err := tls.DialWithDialer(dialer, "tcp", addr, &tls.Config{NextProtos: []string{"h2", "http/1.1"}})
	require.NoError(tb, err)
	defer conn.Close()
	require.Equal(tb, !config.HTTP1, conn.ConnectionState().NegotiatedProtocol == "h2", "whether HTTP/2 is offered")
	return &Proxy{addr, cmd.Process}
}

// Reload has nginx start a new worker and retire the old one, as `nginx -s reload` does.
func (p *Proxy) Reload() error { return p.process.Signal(syscall.SIGHUP) }

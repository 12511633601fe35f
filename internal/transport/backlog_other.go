//go:build !linux && !darwin

package transport

import "syscall"

// limitBacklog has no socket option to use here.
func limitBacklog(string, string, syscall.RawConn) error { return nil }

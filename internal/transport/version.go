package transport

import (
	"runtime/debug"
	"strings"
	"sync"
)

const modulePath = "github.com/casa-sdk/casa-go"

// Version returns the version of this module that the program pinned, or "devel".
var Version = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append([]*debug.Module{&info.Main}, info.Deps...) {
			if m.Path != modulePath {
				continue
			}
			if m.Replace != nil {
				m = m.Replace
			}
			if strings.HasPrefix(m.Version, "v") {
				return m.Version
			}
		}
	}
	return "devel"
})

package transport

import (
	"runtime/debug"
	"strings"
	"sync"
)

const modulePath = "github.com/casa-sdk/casa-go"

// Version returns the version of this module that the program was built with, or "devel".
var Version = sync.OnceValue(func() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "devel"
	}
	for _, module := range append([]*debug.Module{&info.Main}, info.Deps...) {
		if module.Path != modulePath {
			continue
		}
		if module.Replace != nil {
			module = module.Replace
		}
		if strings.HasPrefix(module.Version, "v") {
			return module.Version
		}
	}
	return "devel"
})

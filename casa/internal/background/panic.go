package background

import (
	"fmt"
	"runtime/debug"
)

// KeepStorePanicStack adds the store's stack to the value of a panic. It must be deferred.
// The panic is raised again on the caller's goroutine, where that stack would be lost.
func KeepStorePanicStack() {
	switch value := recover().(type) {
	case nil:
	case error:
		panic(fmt.Errorf("casa: the store panicked: %w\n\n%s", value, debug.Stack()))
	default:
		panic(fmt.Errorf("casa: the store panicked: %v\n\n%s", value, debug.Stack()))
	}
}

package cli

import (
	"runtime"
	"runtime/debug"
	"sync"
)

// putOffFirstCollection lets the heap reach 80 MB, not 4, before it is first collected. It is for commands
// that read a history or a log: they keep most of what they allocate, so early collections free little.
var putOffFirstCollection = sync.OnceFunc(func() {
	usual := debug.SetGCPercent(2000)
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
})

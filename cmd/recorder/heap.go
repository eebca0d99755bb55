package main

import (
	"runtime"
	"runtime/debug"
)

// putOffFirstCollection lets the heap reach 64 MB, not 4, before it is first collected. Most
// commands end by then, and would spend a tenth of their time on collections that free little.
func putOffFirstCollection() {
	usual := debug.SetGCPercent(1600)
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}

// Package lategc puts off the first garbage collection until the heap is twice its usual size. Importing it is enough.
//
// Initializing the cluster's libraries allocates just enough to start a collection, which frees little and would be
// an eighth of a small query's time. This is a package of its own because main is initialized last.
package lategc

import (
	"os"
	"runtime"
	"runtime/debug"
)

func init() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(200)
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}

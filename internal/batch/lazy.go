package batch

import (
	"sync"
	"sync/atomic"
)

// Lazy is [sync.OnceValue] for a function that may [Abort]. The next call then tries again, since reading a file
// over a network can fail once and work later.
func Lazy[T any](f func() T) func() T {
	var mu sync.Mutex
	var result atomic.Pointer[T]
	return func() T {
		if known := result.Load(); known != nil {
			return *known
		}
		mu.Lock()
		defer mu.Unlock()
		if result.Load() == nil {
			value := f()
			result.Store(&value)
			f = nil
		}
		return *result.Load()
	}
}

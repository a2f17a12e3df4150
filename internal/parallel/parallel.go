// Package parallel runs numbered tasks side by side, for work outside queries, which have a scheduler of their own.
// Each task runs under [batch.Guard].
package parallel

import (
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/batch"
)

// Each calls task(worker, i) for each i below n, on up to threads goroutines that are numbered from 0.
// It returns the first failure, after which no task starts. With one thread it starts no goroutine.
func Each(threads, n int, task func(worker, i int) error) error {
	var next atomic.Int64
	var failure atomic.Pointer[error]
	work := func(worker int) {
		err := batch.Guard(func() error {
			for i := int(next.Add(1)) - 1; i < n && failure.Load() == nil; i = int(next.Add(1)) - 1 {
				if err := task(worker, i); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			failure.CompareAndSwap(nil, &err)
		}
	}
	var others sync.WaitGroup
	for worker := 1; worker < min(threads, n); worker++ {
		others.Go(func() { work(worker) })
	}
	work(0)
	others.Wait()
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}

// Spread is Each for tasks that fail only through [batch.Abort], which it passes on.
func Spread(threads, n int, task func(worker, i int)) {
	batch.Must(Each(threads, n, func(worker, i int) error { task(worker, i); return nil }))
}

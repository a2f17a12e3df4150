package bulk

import (
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/batch"
)

// parallel calls task(worker, i) for each i below n, on up to threads goroutines that are numbered from 0.
// It returns the first failure, after which no task starts. With one thread it starts no goroutine.
func parallel(threads, n int, task func(worker, i int) error) error {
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

// share returns the bounds of the ith of so many equal parts of n things.
func share(n, i, parts int) (from, to int) { return n * i / parts, n * (i + 1) / parts }

func divideUp(a, b int) int { return (a + b - 1) / b }

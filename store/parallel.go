package store

import (
	"runtime"

	"golang.org/x/sync/errgroup"
)

// workersFor bounds the goroutines for n jobs, since each holds buffers of some megabytes.
func workersFor(n int) int { return min(n, runtime.GOMAXPROCS(0), 4) }

// inParallel calls do with each number below n, and returns the first error.
func inParallel(n int, do func(i int) error) error {
	var work errgroup.Group
	workers := workersFor(n)
	for first := range workers {
		work.Go(func() (err error) {
			for i := first; i < n && err == nil; i += workers {
				err = do(i)
			}
			return err
		})
	}
	return work.Wait()
}

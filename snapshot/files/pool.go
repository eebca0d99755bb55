package files

import (
	"context"
	"runtime"
	"sync"

	"golang.org/x/sync/semaphore"
)

const maxWorkers = 8

// pool runs parses on a few goroutines, which together hold no more of a tree than one largest object would.
type pool struct {
	jobs    chan job
	workers sync.WaitGroup
}

type job struct {
	weight int64
	do     func()
}

// newPool starts the workers. They drop their jobs once the context is done.
func newPool(ctx context.Context) *pool {
	p := &pool{jobs: make(chan job, 2*maxWorkers)}
	memory := semaphore.NewWeighted(maxMarks)
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		p.workers.Go(func() {
			for j := range p.jobs {
				if memory.Acquire(ctx, j.weight) == nil {
					j.do()
					memory.Release(j.weight)
				}
			}
		})
	}
	return p
}

func (p *pool) run(weight int, do func()) { p.jobs <- job{int64(weight), do} }

func (p *pool) wait() {
	close(p.jobs)
	p.workers.Wait()
}

package audit

import (
	"context"
	"os"
	"sync"

	"recorder/snapshot"
)

// batches gathers the workers' calls in tallies of bounded size.
type batches struct {
	mutex sync.Mutex
	limit int
	// tally is nil once the batches are discarded.
	tally *snapshot.Tally
	// size is the most that the tally can have grown to since it was last measured, and names what its text takes.
	size, names int
	spool       spool
}

// take empties a backlog, and spools the tally when it is full.
func (b *batches) take(from *backlog) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.tally == nil { // a worker that was left behind must not start a spool
		return os.ErrClosed
	}
	// Measuring walks the whole tally, so it waits until that could be full.
	const mostPerHit, mostPerRow = 256, 900
	b.size += mostPerHit*max(len(from.hits), len(from.touches)) + mostPerRow*len(from.waiting)
	b.names += from.newSize
	from.flush(b.tally)
	if b.size+b.names < b.limit {
		return nil
	}
	b.size = b.tally.Size()
	if b.size+b.names < b.limit*3/4 {
		return nil
	}
	return b.spool.add(b.next())
}

// next gives the tally away, and starts another.
func (b *batches) next() *snapshot.Tally {
	full := b.tally
	b.tally, b.size, b.names = &snapshot.Tally{}, 0, 0
	return full
}

// commit passes on every batch. Each names the cluster, and the last has the coverage.
func (b *batches) commit(ctx context.Context, coverage snapshot.AuditCoverage, keep func(*snapshot.Tally) error) error {
	if b.spool.file == nil {
		b.tally.Coverage = coverage
		return keep(b.next())
	}
	// The last waits on disk like the others, so that one batch at a time is in memory.
	if err := b.spool.add(b.next()); err != nil {
		return err
	}
	return b.spool.replay(ctx, func(tally *snapshot.Tally, last bool) error {
		tally.Coverage.Cluster = coverage.Cluster
		if last {
			tally.Coverage = coverage
		}
		return keep(tally)
	})
}

func (b *batches) discard() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.tally = nil
	b.spool.discard()
}

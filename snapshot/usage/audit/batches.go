package audit

import (
	"context"
	"sync"

	"recorder/snapshot"
)

// batches gathers the workers' calls in tallies of bounded size.
type batches struct {
	mutex sync.Mutex
	limit int
	tally *snapshot.Tally
	// size is the most that the tally can have grown to since it was last measured, and names what its text takes.
	size, names int
	spool       spool
}

// take empties a backlog, and spools the tally when it is full.
func (b *batches) take(ctx context.Context, from *backlog) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if err := ctx.Err(); err != nil { // a worker that was left behind must not start a spool
		return err
	}
	// Measuring walks the whole tally, so it waits until that could be full.
	const mostPerHit, mostPerRow = 256, 900
	b.size, b.names = b.size+mostPerHit*len(from.hits)+mostPerRow*len(from.waiting), b.names+from.newSize
	if from.flush(b.tally); b.size+b.names < b.limit {
		return nil
	}
	if b.size = b.tally.Size(); b.size+b.names < b.limit*3/4 {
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

// commit passes on every batch, the last with the coverage.
func (b *batches) commit(ctx context.Context, coverage snapshot.AuditCoverage, commit func(*snapshot.Tally) error) error {
	b.tally.Coverage = coverage
	return b.spool.replay(ctx, b.next(), commit)
}

func (b *batches) discard() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.spool.discard()
}

package daemon

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"recorder/snapshot"
	"recorder/store"
)

// route is a way by which audit events arrive.
type route string

const (
	fromFile    route = "file"
	fromStdin   route = "stdin"
	fromWebhook route = "webhook"
)

const (
	// commitInterval is how long a tally waits if no one waits for it, and between tries.
	commitInterval = time.Second
	// mostPending is the size of a tally, in bytes, at which routes must wait.
	mostPending = 16 << 20
)

// committer writes the tallies of all routes. Those that arrive during one transaction
// share the next. It drops nothing: a batch that fails is part of the next one.
type committer struct {
	daemon *daemon
	task   *task
	now    signal
	// count is the number of commits so far.
	count atomic.Int64

	mutex   sync.Mutex
	pending *batch
}

// batch is one transaction.
type batch struct {
	tally  snapshot.Tally
	events map[route]int
	// size is no less than the tally's, which is costly to measure.
	size int
	// err may be read once done is closed.
	done chan struct{}
	err  error
}

func newBatch() *batch { return &batch{events: map[route]int{}, done: make(chan struct{})} }

func (b *batch) add(tally *snapshot.Tally, events map[route]int) {
	b.tally.Merge(tally)
	for from, n := range events {
		b.events[from] += n
	}
	b.size += tally.Size()
	if b.size > mostPending {
		b.size = b.tally.Size()
	}
}

func (b *batch) wait(ctx context.Context) error {
	select {
	case <-b.done:
		return b.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func newCommitter(d *daemon) *committer {
	return &committer{daemon: d, task: d.task(taskCommit, 0), now: newSignal(), pending: newBatch()}
}

// add puts a tally into the next batch, once that is not full. Tallies are committed in the order of their adding.
func (c *committer) add(ctx context.Context, from route, tally *snapshot.Tally, events int) (*batch, error) {
	for {
		c.mutex.Lock()
		next := c.pending
		fits := next.size < mostPending
		if fits {
			next.add(tally, map[route]int{from: events})
		}
		c.mutex.Unlock()
		if fits {
			return next, nil
		}
		c.now.raise()
		_ = next.wait(ctx) // a batch that fails becomes a part of the next
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
}

// commit returns nil once the tally is on disk.
func (c *committer) commit(ctx context.Context, from route, tally *snapshot.Tally, events int) error {
	batch, err := c.add(ctx, from, tally, events)
	if err != nil {
		return err
	}
	c.now.raise()
	return batch.wait(ctx)
}

// runUntil commits until the routes have stopped, which wait waits for, and then once more.
func (c *committer) runUntil(wait func()) error {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		defer stop()
		wait()
	}()
	for c.now.await(ctx, commitInterval); ctx.Err() == nil; c.now.await(ctx, commitInterval) {
		if c.flush(ctx) != nil {
			sleep(ctx, commitInterval/4)
		}
	}
	last, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	return c.flush(last)
}

func (c *committer) flush(ctx context.Context) error {
	c.mutex.Lock()
	batch := c.pending
	if len(batch.events) == 0 {
		c.mutex.Unlock()
		return nil
	}
	c.pending = newBatch()
	c.mutex.Unlock()

	history := c.daemon.History
	defer close(batch.done)
	batch.err = history.Update(ctx, func(w *store.Writer) error { return w.AddTally(&batch.tally, history.Now()) })
	c.task.note(ctx, batch.err)
	if batch.err != nil {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.pending.add(&batch.tally, batch.events)
		return batch.err
	}
	c.count.Add(1)
	for from, events := range batch.events {
		c.daemon.metrics.events.WithLabelValues(string(from)).Add(float64(events))
	}
	return nil
}

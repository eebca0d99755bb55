package audit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"recorder/snapshot"
)

// maxWorkers is where more would only wait for their turn to read or to count.
const maxWorkers = 4

// reader tallies the inputs of one ReadAll.
type reader struct {
	options Options
	limits  limits
	workers []worker
	ledger  ledger

	mutex    sync.Mutex // guards the rest while workers run
	clusters clusters
	batch    *batch
	// size is the most that the batch's tally can have grown to since it was last measured.
	size  int
	spool spool
}

func newReader(options Options, limits limits) *reader {
	return &reader{
		options: options, limits: limits,
		workers:  make([]worker, min(runtime.GOMAXPROCS(0), maxWorkers)),
		ledger:   ledger{covers: options.Covers},
		clusters: clusters{wanted: options.Cluster},
		batch:    newBatch(&snapshot.Tally{}),
	}
}

func (r *reader) readAll(ctx context.Context, inputs []Input) (Summary, error) {
	defer func() {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.spool.discard()
	}()
	for _, input := range inputs {
		if err := r.read(ctx, input); err != nil {
			return Summary{}, err
		}
	}
	if err := r.clusters.check(); err != nil {
		return Summary{}, err
	}
	summary, coverage := r.ledger.close()
	if summary.Events == 0 {
		if len(inputs) == 1 {
			return Summary{}, noEvents(inputs[0].Name, summary.FirstBroken)
		}
		return Summary{}, noEvents(fmt.Sprintf("any of %d files", len(inputs)), nil)
	}
	if r.options.Commit == nil {
		return summary, nil
	}
	last := r.batch.tally
	last.Coverage, r.batch, r.workers = coverage, nil, nil
	return summary, r.spool.replay(ctx, last, r.options.Commit)
}

// read tallies one input and enters it in the ledger.
func (r *reader) read(ctx context.Context, input Input) error {
	file, err := input.open()
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // only read

	held := &account{name: input.Name}
	err = r.drain(ctx, file, held)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	empty := held.events+held.foreign == 0
	switch {
	case empty && input.found && !held.lostEvents && (err == nil || errors.Is(err, errOverLimit)):
		r.ledger.summary.PassedOver = append(r.ledger.summary.PassedOver, input.Name)
	case err != nil:
		return fmt.Errorf("%s: %w", input.Name, err)
	case empty && !input.found:
		return noEvents(input.Name, held.firstBroken)
	default:
		r.ledger.add(held)
	}
	return nil
}

// drain sets the workers on one input until it ends.
func (r *reader) drain(ctx context.Context, input io.Reader, held *account) error {
	workers, working := errgroup.WithContext(ctx)
	raw := &meter{ctx: working, input: input, progress: r.options.Progress}
	source := &source{limits: r.limits, text: &decoded{raw: raw}, line: 1}
	count := func(p *parser, line int) error { return r.count(working, p, line, held) }
	for i := range r.workers {
		workers.Go(func() (err error) {
			for more := true; more && err == nil; {
				more, err = source.next(&r.workers[i], count)
			}
			return err
		})
	}
	// A read from a terminal or a pipe cannot be interrupted, only left behind.
	finished := make(chan error, 1)
	go func() { finished <- workers.Wait() }()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-finished:
		if err != nil || source.failure == nil {
			return err
		}
	}
	if raw.failure != nil || errors.Is(source.failure, errOverLimit) {
		return source.failure
	}
	held.add(damage{broken: 1, lostEvents: true, lostMany: true})
	held.report(source.line, fmt.Sprintf("the compressed data is cut off or damaged (%v)", source.failure))
	return nil
}

// count enters a parsed chunk, and spools the batch when it is full.
func (r *reader) count(ctx context.Context, p *parser, line int, held *account) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	held.count(p.calls, &r.clusters)
	held.countDamage(p, line)
	if len(r.clusters.chosen) > 1 { // the rest is read only to name every cluster
		return nil
	}
	r.batch.add(p.calls)

	// Measuring walks the whole tally, so it waits until the batch could be full.
	const mostPerCall = 256
	if r.size += mostPerCall * len(p.calls); r.size+r.batch.indexSize < r.limits.batch {
		return nil
	}
	if r.size = r.batch.tally.Size(); r.size+r.batch.indexSize < r.limits.batch*3/4 {
		return nil
	}
	full := r.batch.tally
	r.batch, r.size = newBatch(&snapshot.Tally{}), 0
	return r.spool.add(full)
}

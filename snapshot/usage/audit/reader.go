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

	// mutex guards clusters and the account of the input, while workers run.
	mutex    sync.Mutex
	clusters clusters
	batches  batches
}

func newReader(options Options, limits limits) *reader {
	return &reader{
		options: options, limits: limits,
		workers:  make([]worker, min(runtime.GOMAXPROCS(0), maxWorkers)),
		ledger:   ledger{covers: options.Covers},
		clusters: clusters{wanted: options.Cluster},
		batches:  batches{limit: limits.batch, tally: &snapshot.Tally{}},
	}
}

func (r *reader) readAll(ctx context.Context, inputs []Input) (Summary, error) {
	defer r.batches.discard()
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
	for i := range r.workers {
		if err := r.batches.take(ctx, &r.workers[i].backlog); err != nil {
			return Summary{}, err
		}
	}
	r.workers = nil
	return summary, r.batches.commit(ctx, coverage, r.options.Commit)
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
	count := func(w *worker, line int) error { return r.count(working, w, line, held) }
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

// count enters the chunk that a worker has parsed.
func (r *reader) count(ctx context.Context, w *worker, line int, held *account) error {
	r.mutex.Lock()
	held.count(w.calls, &r.clusters)
	held.countDamage(&w.parser, line)
	mixed := len(r.clusters.chosen) > 1
	r.mutex.Unlock()
	if mixed { // the rest is read only to name every cluster
		return nil
	}
	if w.backlog.add(w.calls); len(w.backlog.hits) < r.limits.backlog && w.backlog.indexSize < r.limits.index {
		return nil
	}
	err := r.batches.take(ctx, &w.backlog)
	if w.backlog.indexSize >= r.limits.index {
		w.backlog = backlog{}
	}
	return err
}

package audit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"

	"recorder/snapshot"
	"recorder/snapshot/usage/audit/frame"
)

// ErrNoEvents is the cause of an error about input that holds no audit event.
var ErrNoEvents = errors.New("no audit event found")

const (
	// MaxRecord is the size of the largest line, event or delivery that is read.
	MaxRecord = 16 << 20
	// maxWorkers is where more would only wait for their turn to read or to count.
	maxWorkers = 4
)

// limits bound the memory that reading takes. Tests lower them.
type limits struct {
	chunk, record, batch int
	// backlog is how many calls a worker may hold, and index how many bytes of their names.
	backlog, index int
}

func defaultLimits() limits {
	return limits{chunk: 1 << 20, record: MaxRecord, batch: 24 << 20, backlog: 16 << 10, index: 4 << 20}
}

// Reading is some input that is kept or dropped as one. Nothing of it leaves before Commit.
type Reading struct {
	intake  *Intake
	frames  *frame.Reader
	workers []*worker
	batches batches
	pieces  []piece
	summary Summary
	shapes  shapes

	// mutex guards the clusters, and the account of the piece at hand, while workers run.
	mutex    sync.Mutex
	clusters clusters
	current  *account
}

// Begin starts a Reading, which must be closed.
func (in *Intake) Begin() *Reading {
	r := &Reading{
		intake: in, clusters: clusters{wanted: in.options.Cluster},
		batches: batches{limit: in.limits.batch, tally: &snapshot.Tally{}},
	}
	var decoders []frame.Decoder
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		w := &worker{reading: r}
		r.workers, decoders = append(r.workers, w), append(decoders, w)
	}
	r.frames = frame.NewReader(frame.Limits{Chunk: in.limits.chunk, Record: in.limits.record}, decoders...)
	return r
}

// Close drops whatever was not committed.
func (r *Reading) Close() { r.batches.discard() }

// Piece is a part of a log that ends where a record does.
type Piece struct {
	// Name is for messages.
	Name string
	Text io.Reader
	// Unfinished is set if its writer may be in the middle of it. If it is broken, its calls count and nothing else does.
	Unfinished bool
	// SkipLongLines makes a line over MaxRecord a broken record, where it would be an error.
	SkipLongLines bool
}

// Read tallies a piece of a log, and reports whether none of its records was broken.
// A piece without events is no error. After an error, the calls read so far stay in the Reading.
func (r *Reading) Read(ctx context.Context, log *Log, p Piece) (sound bool, err error) {
	held, err := r.read(ctx, p)
	if err != nil {
		return false, fmt.Errorf("%s: %w", p.Name, err)
	}
	if held.Broken == 0 || !p.Unfinished {
		r.enter(p.Name, log, held)
	}
	return held.Broken == 0, nil
}

// ReadWhole tallies inputs that are each a whole log. One of them at least must hold events.
func (r *Reading) ReadWhole(ctx context.Context, inputs []Input) error {
	for _, input := range inputs {
		if err := r.readInput(ctx, input); err != nil {
			return err
		}
	}
	if _, err := r.clusters.only(); err != nil {
		return err
	}
	switch err := r.clusters.unknown(); {
	case err != nil || r.summary.Events > 0:
		return err
	case len(inputs) == 1:
		return noEvents(inputs[0].Name, r.current.First)
	}
	return noEvents(fmt.Sprintf("any of %d files", len(inputs)), nil)
}

func (r *Reading) readInput(ctx context.Context, input Input) error {
	file, err := input.open()
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // only read

	held, err := r.read(ctx, Piece{Text: file})
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case input.found && !held.isLog() && (err == nil || isOverLimit(err)):
		r.summary.PassedOver = append(r.summary.PassedOver, input.Name)
	case err != nil:
		return fmt.Errorf("%s: %w", input.Name, err)
	case !input.found && held.empty():
		return noEvents(input.Name, held.First)
	default:
		r.enter(input.Name, &Log{}, held)
	}
	return nil
}

// isOverLimit tells an error that any large file may give from one that leaves a log unread.
func isOverLimit(err error) bool {
	_, tooLong := errors.AsType[*frame.RecordSizeError](err)
	return tooLong || errors.Is(err, frame.ErrExpansion)
}

func noEvents(where string, flaws []frame.Flaw) error {
	if len(flaws) > 0 {
		where += fmt.Sprintf(" (line %d: %s)", flaws[0].Line, flaws[0].Why)
	}
	return fmt.Errorf("%w in %s", ErrNoEvents, where)
}

func (r *Reading) read(ctx context.Context, p Piece) (*account, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	r.current = &account{}
	damage, err := r.frames.Read(ctx, p.Text, frame.Options{Progress: r.intake.options.Progress, SkipLongLines: p.SkipLongLines})
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	r.current.Damage = damage
	return r.current, err
}

func (r *Reading) enter(name string, log *Log, held *account) {
	r.pieces, r.shapes = append(r.pieces, piece{log, held}), r.shapes|held.shapes
	r.intake.mutex.Lock()
	defer r.intake.mutex.Unlock()
	if held.isLog() || log.account.isLog() {
		r.summary.add(name, held)
	}
}

// Logs lists the log of each piece that was read.
func (r *Reading) Logs() []*Log {
	logs := make([]*Log, len(r.pieces))
	for i, p := range r.pieces {
		logs[i] = p.log
	}
	return logs
}

// Summary says what has been read. Commit adds what follows from the coverage.
func (r *Reading) Summary() Summary {
	summary := r.summary
	summary.Shapes = r.shapes.names()
	return summary
}

// Commit passes the calls to keep, in batches of bounded size. The last batch carries the time
// that the claimed logs cover, so a history never claims a period whose calls it lacks.
// It passes nothing if the events are from two clusters, or from another than before.
func (r *Reading) Commit(ctx context.Context, claimed []*Log, keep func(*snapshot.Tally) error) (Summary, error) {
	cluster, err := r.clusters.only()
	if err != nil {
		return Summary{}, err
	}
	coverage, err := r.intake.claim(cluster, claimed, r.pieces)
	if err != nil {
		return Summary{}, err
	}
	for _, w := range r.workers {
		if err := r.batches.take(&w.backlog); err != nil {
			return Summary{}, err
		}
	}
	r.workers, r.frames = nil, nil
	if err := r.batches.commit(ctx, coverage, keep); err != nil {
		return Summary{}, err
	}
	r.intake.settle(claimed, r.pieces)

	summary := r.Summary()
	summary.Holes = coverage.Logged.Gaps()
	summary.WritesOnly = len(coverage.Logged) > 0 && len(coverage.Reads) == 0
	return summary, nil
}

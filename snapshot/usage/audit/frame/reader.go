package frame

import (
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"
)

// Limits bound the memory that reading takes, in bytes.
type Limits struct {
	// Chunk is large enough that waking the next worker takes little of the time.
	Chunk  int
	Record int
}

// RecordSizeError refuses a record that is over the limit.
type RecordSizeError struct{ Line, Limit int }

func (e *RecordSizeError) Error() string {
	return fmt.Sprintf("line %d: a record is over the limit of %d MiB", e.Line, e.Limit>>20)
}

// Options are about one input.
type Options struct {
	// Progress is told of each further stretch of input read, by one goroutine at a time.
	Progress func(bytes int64)
	// SkipLongLines makes a record over the limit a broken one, where it would be an error.
	SkipLongLines bool
}

// Reader reads one input after another, with a goroutine for each decoder.
type Reader struct {
	limits  Limits
	workers []worker
}

// NewReader takes one decoder or more.
func NewReader(limits Limits, decoders ...Decoder) *Reader {
	r := &Reader{limits: limits, workers: make([]worker, len(decoders))}
	for i, decoder := range decoders {
		r.workers[i].parser.decoder = decoder
	}
	return r
}

// Read hands an input's records to the decoders, in no order. Once ctx has ended the
// Reader must not be used again: a read from a pipe cannot be interrupted, only left behind.
func (r *Reader) Read(ctx context.Context, input io.Reader, options Options) (Damage, error) {
	group, working := errgroup.WithContext(ctx)
	raw := &meter{ctx: working, input: input, progress: options.Progress}
	source := &source{limits: r.limits, options: options, text: &unpacked{raw: raw}, line: 1}
	damages := make([]Damage, len(r.workers))
	for i := range r.workers {
		group.Go(func() error {
			for {
				damage, more, err := source.next(&r.workers[i])
				damages[i].Add(damage)
				if !more || err != nil {
					return err
				}
			}
		})
	}
	finished := make(chan error, 1)
	go func() { finished <- group.Wait() }()
	var err error
	select {
	case <-ctx.Done():
		return Damage{}, ctx.Err()
	case err = <-finished:
	}

	var damage Damage
	for _, part := range damages {
		damage.Add(part)
	}
	switch {
	case err != nil || source.failure == nil:
		return damage, err
	case raw.failure != nil || errors.Is(source.failure, ErrExpansion):
		return damage, source.failure
	}
	why := Fault(fmt.Sprintf("the compressed data is cut off or damaged (%v)", source.failure))
	damage.Add(Damage{Broken: 1, First: []Flaw{{source.line, why}}, LostEvents: true, LostMany: true})
	return damage, nil
}

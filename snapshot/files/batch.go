package files

import (
	"errors"
	"iter"
	"sync/atomic"
)

// Take draws what a caller wants from one document, and must not keep the document itself. It is called
// from several goroutines. It may return an item along with an error, which becomes a Problem.
type Take[T any] func(*Document) (item T, wanted bool, err error)

// batchBytes is enough text to be worth handing to another goroutine.
const batchBytes = 16 << 10

// batch is a run of pieces from one file, and what was taken from them.
type batch[T any] struct {
	pieces   []piece
	items    []T
	problems []Problem
	// documents counts those of the whole file that were taken so far.
	documents *atomic.Int64
}

// batchesOf cuts the pieces of one file into batches, as they are asked for. It stops at the limit.
func batchesOf[T any](pieces iter.Seq[piece]) iter.Seq[*batch[T]] {
	return func(yield func(*batch[T]) bool) {
		documents := new(atomic.Int64)
		b, size := &batch[T]{documents: documents}, 0
		for p := range pieces {
			if size >= batchBytes {
				if !yield(b) || documents.Load() > maxFileObjects {
					return
				}
				b, size = &batch[T]{documents: documents}, 0
			}
			b.pieces = append(b.pieces, p)
			size += len(p.text)
		}
		yield(b)
	}
}

// weight is at least the share of maxMarks that the largest tree of the batch takes.
func (b *batch[T]) weight() int {
	weight := 0
	for _, p := range b.pieces {
		weight = max(weight, p.weight())
	}
	return weight
}

func (p piece) weight() int {
	if len(p.text) < batchBytes {
		return len(p.text)
	}
	return min(marks(p.text), maxMarks)
}

func (b *batch[T]) takeAll(strict bool, take Take[T]) {
	for _, p := range b.pieces {
		for d, err := range p.documents(strict) {
			if err != nil {
				b.report(p.Place, err)
				continue
			}
			if count := b.documents.Add(1); count > maxFileObjects {
				if count == maxFileObjects+1 {
					b.report(Place{File: d.File}, errFileObjects)
				}
				break
			}
			item, wanted, err := take(d)
			if wanted {
				b.items = append(b.items, item)
			}
			b.report(d.Place, err)
		}
	}
	b.pieces = nil
}

// report keeps an error, if there is one, as a Problem.
func (b *batch[T]) report(at Place, err error) {
	if problem, ok := errors.AsType[Problem](err); ok {
		b.problems = append(b.problems, problem)
	} else if err != nil {
		b.problems = append(b.problems, at.problem("%v", err))
	}
}

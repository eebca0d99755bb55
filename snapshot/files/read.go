package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sync/semaphore"
)

// Options says how to read.
type Options struct {
	// Stdin is read for the path "-".
	Stdin io.Reader
	// Exclude holds globs of the files and folders to leave out.
	Exclude []string
	// Strict parses all of every file, and makes a Problem of any that is broken. Without it,
	// only a CRD is sure to keep its body, and only a fault that may hide an object counts.
	Strict bool
	// Wanted names what is looked for, in the error for a path that holds none.
	Wanted string
}

// Found is what was taken from some files, in the order of the paths, file names and lines.
type Found[T any] struct {
	Items    []T
	Problems []Problem
	// Files gave an item or a problem. PassedOver gave neither.
	Files, PassedOver int
}

// Read takes from each document under the paths: files, folders, globs and "-".
// It fails if a path does not exist, or gives neither an item nor a problem.
func Read[T any](ctx context.Context, paths []string, options Options, take Take[T]) (Found[T], error) {
	for _, pattern := range options.Exclude {
		if !doublestar.ValidatePathPattern(pattern) {
			return Found[T]{}, fmt.Errorf("cannot exclude %q: it is not a valid glob; write it like charts/**", pattern)
		}
	}
	r := reader[T]{Options: options, take: take, byPath: map[string]*file[T]{}}
	var roots []root
	for _, path := range paths {
		sources, plain, err := walk(path, options.Exclude)
		if err != nil {
			return Found[T]{}, err
		}
		roots = append(roots, root{path, plain, sources})
	}
	if err := r.read(ctx, roots); err != nil {
		return Found[T]{}, err
	}
	found := r.collect()
	for _, root := range roots {
		if r.isBarren(root) {
			return Found[T]{}, r.nothingIn(root.path)
		}
	}
	if found.Files == 0 {
		return Found[T]{}, r.nothingIn(paths...)
	}
	return found, nil
}

// Parse takes from the head of each document in one text, on the calling goroutine. Every fault is a Problem.
func Parse[T any](text []byte, take Take[T]) ([]T, []Problem) {
	var h harvest[T]
	for p := range split("", text) {
		p.headsOnly = true
		h.reap(p, true, take)
	}
	return h.items, h.problems
}

// root is one path as the user gave it.
type root struct {
	path    string
	plain   bool
	sources []source
}

// file holds a place for the harvest of each batch of its pieces, so that order does not depend on timing.
type file[T any] struct {
	batches []*harvest[T]
	// blank is set for a file with nothing in it, and useful for one that gave an item or a problem.
	blank, useful bool
}

type batch[T any] struct {
	pieces []piece
	into   *harvest[T]
}

type reader[T any] struct {
	Options
	take   Take[T]
	files  []*file[T]
	byPath map[string]*file[T]
}

// read loads each file once and has a few workers parse its pieces.
func (r *reader[T]) read(ctx context.Context, roots []root) error {
	const maxWorkers = 8
	var workers sync.WaitGroup
	batches := make(chan batch[T], 2*maxWorkers)
	// All workers together hold no more of a tree than one largest object would.
	memory := semaphore.NewWeighted(maxMarks)
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		workers.Go(func() {
			for b := range batches {
				for _, p := range b.pieces {
					p.headsOnly = !r.Strict && !bytes.Contains(p.text, []byte(crdKind))
					if weight := p.weight(); memory.Acquire(ctx, weight) == nil {
						b.into.reap(p, r.Strict, r.take)
						memory.Release(weight)
					}
				}
			}
		})
	}
	for _, root := range roots {
		for _, source := range root.sources {
			if r.byPath[source.resolved] == nil && ctx.Err() == nil {
				r.byPath[source.resolved] = r.feed(source, batches)
				r.files = append(r.files, r.byPath[source.resolved])
			}
		}
	}
	close(batches)
	workers.Wait()
	return ctx.Err()
}

// weight is at least the piece's share of maxMarks.
func (p piece) weight() int64 {
	if len(p.text) < batchBytes {
		return int64(len(p.text))
	}
	return int64(min(marks(p.text), maxMarks))
}

// batchBytes is enough text to be worth handing to another goroutine.
const batchBytes = 16 << 10

func (r *reader[T]) feed(from source, batches chan<- batch[T]) *file[T] {
	name, text, err := displayName(from.name), []byte(nil), from.err
	if err == nil {
		text, err = load(from.name, r.Stdin)
	}
	if err != nil {
		problem := unreadable(name, err)
		if errors.Is(err, errFileSize) {
			if !r.Strict && !mayHoldObject(text) {
				return &file[T]{}
			}
			problem.Reason = err.Error()
		}
		return &file[T]{batches: []*harvest[T]{{problems: []Problem{problem}}}}
	}
	f := &file[T]{blank: len(bytes.TrimSpace(text)) == 0}
	var pending []piece
	size := 0
	flush := func() {
		f.batches = append(f.batches, &harvest[T]{})
		batches <- batch[T]{pending, f.batches[len(f.batches)-1]}
		pending, size = nil, 0
	}
	for p := range split(name, text) {
		if size >= batchBytes {
			flush()
		}
		pending, size = append(pending, p), size+len(p.text)
	}
	flush()
	return f
}

func (r *reader[T]) collect() Found[T] {
	var found Found[T]
	for _, f := range r.files {
		var problems []Problem
		for _, h := range f.batches {
			f.useful = f.useful || len(h.items)+len(h.problems) > 0
			found.Items, problems = append(found.Items, h.items...), append(problems, h.problems...)
		}
		found.Problems = append(found.Problems, abridge(problems)...)
		if f.useful {
			found.Files++
		} else {
			found.PassedOver++
		}
	}
	return found
}

// isBarren reports whether a path gave nothing. A shell expands deploy/*.yaml to plain files,
// kustomization.yaml among them, so those may be passed over. A blank one is a render that failed.
func (r *reader[T]) isBarren(root root) bool {
	return !slices.ContainsFunc(root.sources, func(s source) bool {
		f := r.byPath[s.resolved]
		return f.useful || root.plain && !f.blank
	}) && (!root.plain || len(root.sources) > 0)
}

func (r *reader[T]) nothingIn(paths ...string) error {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = displayName(path)
	}
	hint := "check the path, or the command that wrote it"
	if len(r.Exclude) > 0 {
		hint = "check the path, and what is excluded"
	}
	return fmt.Errorf("no %s in %s; %s (folders are searched for .yaml, .yml and .json)", r.Wanted, strings.Join(names, ", "), hint)
}

func displayName(path string) string {
	if path == Stdin {
		return StdinName
	}
	return path
}

package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Options says how to read.
type Options struct {
	// Stdin is read for the path "-".
	Stdin io.Reader
	// Exclude holds globs of the files and folders to leave out.
	Exclude []string
	// Strict makes a Problem of any broken file. Without it, only a fault that may hide an object counts.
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
		if r.gaveNothing(root) {
			return Found[T]{}, r.nothingIn(root.path)
		}
	}
	if found.Files == 0 {
		return Found[T]{}, r.nothingIn(paths...)
	}
	return found, nil
}

// Parse takes from each document in one text, on the calling goroutine. Every fault is a Problem.
func Parse[T any](text []byte, take Take[T]) ([]T, []Problem) {
	b := batch[T]{pieces: slices.Collect(split("", text))}
	b.takeAll(true, take)
	b.revisit()
	return b.items, b.problems
}

// root is one path as the user gave it.
type root struct {
	path    string
	plain   bool
	sources []source
}

// file keeps its batches in order, so that results do not depend on timing.
type file[T any] struct {
	batches []*batch[T]
	// blank is set for a file with nothing in it, and useful for one that gave an item or a problem.
	blank, useful bool
}

type reader[T any] struct {
	Options
	take   Take[T]
	files  []*file[T]
	byPath map[string]*file[T]
}

// read loads each file once and has a few workers parse its pieces, and then again those that were put off.
func (r *reader[T]) read(ctx context.Context, roots []root) error {
	workers := newPool(ctx)
	for _, root := range roots {
		for _, source := range root.sources {
			if r.byPath[source.resolved] != nil || ctx.Err() != nil {
				continue
			}
			f := r.open(source)
			r.byPath[source.resolved], r.files = f, append(r.files, f)
			for _, b := range f.batches {
				workers.run(b.weight(), func() { b.takeAll(r.Strict, r.take) })
			}
		}
	}
	workers.wait()

	workers = newPool(ctx)
	for _, f := range r.files {
		for _, b := range f.batches {
			if len(b.putOff) > 0 {
				workers.run(b.weight(), b.revisit)
			}
		}
	}
	workers.wait()
	return ctx.Err()
}

func (r *reader[T]) open(from source) *file[T] {
	name, text, err := displayName(from.name), []byte(nil), from.err
	if err == nil {
		text, err = load(from.name, r.Stdin)
	}
	if err == nil {
		return &file[T]{batches: batchesOf[T](split(name, text)), blank: len(bytes.TrimSpace(text)) == 0}
	}
	problem := unreadable(name, err)
	if errors.Is(err, errFileSize) {
		if !r.Strict && !mayHoldObject(text) {
			return &file[T]{}
		}
		problem.Reason = err.Error()
	}
	return &file[T]{batches: []*batch[T]{{problems: []Problem{problem}}}}
}

func (r *reader[T]) collect() Found[T] {
	var found Found[T]
	for _, f := range r.files {
		var problems []Problem
		for _, b := range f.batches {
			f.useful = f.useful || len(b.items)+len(b.problems) > 0
			found.Items, problems = append(found.Items, b.items...), append(problems, b.problems...)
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

// gaveNothing reports whether a path gave nothing. A shell expands deploy/*.yaml to plain files,
// kustomization.yaml among them, so those may be passed over. A blank one is a render that failed.
func (r *reader[T]) gaveNothing(root root) bool {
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

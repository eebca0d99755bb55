package files

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"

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
	// Renderer, if set, is given the files that were found in folders, and the packed charts that were named.
	Renderer Renderer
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
	for _, path := range paths {
		w, err := walk(path, options.Exclude)
		if err != nil {
			return Found[T]{}, err
		}
		r.add(w)
	}
	if err := r.read(ctx); err != nil {
		return Found[T]{}, err
	}
	found := r.collect()
	for _, w := range r.walks {
		if r.gaveNothing(w) {
			return Found[T]{}, r.nothingIn(w.path)
		}
	}
	if found.Files == 0 {
		return Found[T]{}, r.nothingIn(paths...)
	}
	return found, nil
}

// Parse takes from each document in one text, on the calling goroutine. Every fault is a Problem.
func Parse[T any](text []byte, take Take[T]) ([]T, []Problem) {
	b := batch[T]{pieces: slices.Collect(split("", text)), documents: new(atomic.Int64)}
	b.takeAll(true, take)
	return b.items, b.problems
}

// file keeps what one source gave, in order, so that results do not depend on timing.
type file[T any] struct {
	source
	walk     *walker
	parts    []parsed[T]
	problems []Problem
	// replaced is set if the renderer took the file, blank if it has nothing in it, and useful if it gave an item or a problem.
	replaced, blank, useful bool
}

type parsed[T any] struct {
	*Part
	batches []*batch[T]
}

type reader[T any] struct {
	Options
	take   Take[T]
	walks  []*walker
	files  []*file[T]
	byPath map[string]*file[T]
}

func (r *reader[T]) add(w *walker) {
	r.walks = append(r.walks, w)
	for _, s := range w.found {
		if r.byPath[s.Resolved] == nil {
			r.byPath[s.Resolved] = &file[T]{source: s, walk: w}
			r.files = append(r.files, r.byPath[s.Resolved])
		}
	}
}

// read has a few workers parse what is rendered and what is not.
func (r *reader[T]) read(ctx context.Context) error {
	workers := newPool(ctx)
	err := r.render(ctx, workers)
	for _, f := range r.files {
		if !f.replaced && err == nil && ctx.Err() == nil {
			r.parse(f, Part{File: displayName(f.Name)}, workers)
		}
	}
	workers.wait()
	return cmp.Or(ctx.Err(), err)
}

func (r *reader[T]) render(ctx context.Context, workers *pool) error {
	if r.Renderer == nil {
		return nil
	}
	var folders []string
	for _, w := range r.walks {
		folders = append(folders, w.folders...)
	}
	var found []File
	for _, f := range r.files {
		if f.err == nil && (f.inFolder || strings.HasSuffix(f.Name, ".tgz")) {
			found = append(found, f.File)
		}
	}
	return r.Renderer.Render(ctx, folders, found, func(replaced File, output Output) {
		f := r.byPath[replaced.Resolved]
		f.replaced = true
		f.problems = slices.DeleteFunc(output.Problems, func(p Problem) bool { return f.walk.excludes(p.File) })
		for _, part := range output.Parts {
			if !f.walk.excludes(part.File) {
				r.parse(f, part, workers)
			}
		}
	})
}

func (r *reader[T]) parse(f *file[T], part Part, workers *pool) {
	// The batches hold the text only for as long as they need it.
	text, err := part.Text, f.err
	part.Text = nil
	switch {
	case text != nil || err != nil:
	case f.Name == Stdin:
		text, err = readText(r.Stdin, 0)
	default:
		text, err = loadFile(part.File)
	}
	var batches []*batch[T]
	switch {
	case err == nil:
		f.blank = len(bytes.TrimSpace(text)) == 0
		for b := range batchesOf[T](part.pieces(text)) {
			batches = append(batches, b)
			// Rendered text is read strictly, since Helm would stop at any fault in it.
			workers.run(b.weight(), func() { b.takeAll(r.Strict || part.isRendered(), r.take) })
		}
	case r.Strict || !errors.Is(err, errFileSize) || mayHoldObject(text):
		batches = []*batch[T]{{problems: []Problem{unreadable(part.File, err)}}}
	}
	f.parts = append(f.parts, parsed[T]{&part, batches})
}

// collect gives a problem once, though several builds may meet it.
func (r *reader[T]) collect() Found[T] {
	var found Found[T]
	useful, told := map[string]bool{}, map[Problem]bool{}
	for _, f := range r.files {
		problems := f.problems
		for _, part := range f.parts {
			var own []Problem
			for _, b := range part.batches {
				found.Items, own = append(found.Items, b.items...), append(own, b.problems...)
				if len(b.items) > 0 {
					f.useful, useful[part.File] = true, true
				}
			}
			problems = append(problems, abridge(part.relevant(own))...)
		}
		for _, problem := range problems {
			if !told[problem] {
				found.Problems = append(found.Problems, problem)
			}
			f.useful, useful[problem.File], told[problem] = true, true, true
		}
		if !f.useful && !f.replaced {
			found.PassedOver++
		}
		f.parts = nil
	}
	found.Files = len(useful)
	return found
}

// gaveNothing reports whether a path gave nothing. A shell expands deploy/*.yaml to plain files,
// kustomization.yaml among them, so those may be passed over. A blank one is a render that failed.
func (r *reader[T]) gaveNothing(w *walker) bool {
	return !slices.ContainsFunc(w.found, func(s source) bool {
		f := r.byPath[s.Resolved]
		return f.useful || f.replaced || w.plain && !f.blank
	}) && (!w.plain || len(w.found) > 0)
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

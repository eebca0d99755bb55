package audit

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/bmatcuk/doublestar/v4"
)

// ErrNoMatch is the cause of an error about a path that leads to nothing.
var ErrNoMatch = errors.New("matches no file")

// Input is a file or stream that may hold an audit log.
type Input struct {
	// Name is a file's path, or what to call a stream.
	Name string
	// Size is zero if it is not known.
	Size int64

	stream io.Reader
	// found is set if a folder or a pattern led here, so that it need not be a log.
	found bool
}

// Find lists the inputs that paths name: files, folders with all that is below them,
// patterns, and "-" for stdin. A path that leads to nothing is an error.
func Find(paths []string, stdin io.Reader) ([]Input, error) {
	var inputs []Input
	seen := map[string]int{}
	for _, path := range paths {
		found, err := find(path, stdin)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("%s %w", path, ErrNoMatch)
		}
		for _, input := range found {
			name := filepath.Clean(input.Name)
			if at, again := seen[name]; again {
				inputs[at].found = inputs[at].found && input.found
			} else {
				seen[name], inputs = len(inputs), append(inputs, input)
			}
		}
	}
	return inputs, nil
}

func find(path string, stdin io.Reader) ([]Input, error) {
	if path == "-" && stdin != nil {
		return []Input{{Name: "standard input", stream: stdin}}, nil
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return nil, err
	case err == nil && !info.IsDir():
		return []Input{{Name: path, Size: info.Size()}}, nil
	case err == nil:
		return walk(path)
	}
	matches, err := doublestar.FilepathGlob(path, doublestar.WithFailOnIOErrors(), doublestar.WithNoFollow())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return walk(matches...)
}

// walk lists the regular files at or below the roots. Below a root it follows
// links to files, and not to folders, which could loop.
func walk(roots ...string) ([]Input, error) {
	var inputs []Input
	visit := func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := os.Stat(path)
		if errors.Is(err, fs.ErrNotExist) { // a dangling link, or a log just rotated away
			return nil
		}
		if err == nil && info.Mode().IsRegular() {
			inputs = append(inputs, Input{Name: path, Size: info.Size(), found: true})
		}
		return err
	}
	for _, root := range roots {
		if info, err := os.Stat(root); err == nil && info.IsDir() {
			root += string(filepath.Separator) // so that a link to a folder is entered
		}
		if err := filepath.WalkDir(root, visit); err != nil {
			return nil, err
		}
	}
	return inputs, nil
}

func (in Input) open() (io.ReadCloser, error) {
	if in.stream != nil {
		return io.NopCloser(in.stream), nil
	}
	return os.Open(in.Name)
}

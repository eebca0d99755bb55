package files

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Stdin is the path that stands for standard input, and StdinName its name as a file.
const (
	Stdin     = "-"
	StdinName = "<stdin>"
)

// source is a file that a path led to.
type source struct {
	name string
	// resolved is the same for every name of the file.
	resolved string
	// err is set for a folder that cannot be listed, or a link to nothing.
	err error
}

// walker lists the files of one path, in lexical order.
type walker struct {
	exclude []string
	root    string
	entered map[string]bool
	found   []source
}

// walk expands a file, folder or glob. It also reports whether the path was a plain file.
func walk(path string, exclude []string) (found []source, plain bool, err error) {
	if path == Stdin {
		return []source{{name: Stdin, resolved: Stdin}}, false, nil
	}
	w := walker{exclude: exclude, entered: map[string]bool{}}
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		w.root = path
		w.enter(filepath.Clean(path), realPath(path))
	case err == nil:
		path = filepath.Clean(path)
		if !w.excludes(path) {
			w.found = []source{{name: path, resolved: realPath(path)}}
		}
		plain = true
	case strings.ContainsAny(path, "*?[{"):
		err = w.glob(path)
	default:
		err = unreadable(path, err)
	}
	return w.found, plain, err
}

func (w *walker) glob(pattern string) error {
	matches, err := doublestar.FilepathGlob(pattern, doublestar.WithNoFollow(), doublestar.WithFailOnIOErrors())
	if err != nil {
		return fmt.Errorf("glob %s: %w", pattern, err)
	}
	if len(matches) == 0 {
		return fmt.Errorf("%s matches no file; check the pattern and the working directory", pattern)
	}
	w.root, _ = doublestar.SplitPattern(filepath.ToSlash(pattern))
	slices.Sort(matches)
	for _, match := range matches {
		w.visit(match, "", fs.ModeSymlink)
	}
	return nil
}

func (w *walker) enter(dir, resolved string) {
	if w.entered[resolved] {
		return
	}
	w.entered[resolved] = true
	entries, err := os.ReadDir(dir)
	if err != nil {
		w.found = append(w.found, source{dir, resolved, err})
	}
	for _, entry := range entries {
		// A ConfigMap mount keeps its files in "..data" and links to each by its own name.
		// macOS leaves "._" files of attributes beside the real ones.
		if name := entry.Name(); name != ".git" && !strings.HasPrefix(name, "..") && !strings.HasPrefix(name, "._") {
			w.visit(filepath.Join(dir, name), filepath.Join(resolved, name), entry.Type())
		}
	}
}

func (w *walker) visit(name, resolved string, mode fs.FileMode) {
	if w.excludes(name) {
		return
	}
	var err error
	if mode&fs.ModeSymlink != 0 {
		var target fs.FileInfo
		target, err = os.Stat(name)
		if err == nil {
			mode = target.Mode()
		}
		resolved = realPath(name)
	}
	switch {
	case mode.IsDir():
		w.enter(name, resolved)
	case (mode.IsRegular() || err != nil) && isData(name):
		w.found = append(w.found, source{name, resolved, err})
	}
}

func isData(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json", ".jsonl", ".ndjson"}, strings.ToLower(filepath.Ext(name)))
}

// excludes matches each pattern against the path as given, the path below the root, and
// each name in the latter. A pattern that matches a folder matches all that is in it.
func (w *walker) excludes(name string) bool {
	if len(w.exclude) == 0 {
		return false
	}
	below := name
	if relative, err := filepath.Rel(w.root, name); w.root != "" && err == nil {
		below = relative
	}
	candidates := append(strings.Split(filepath.ToSlash(below), "/"), filepath.ToSlash(name), filepath.ToSlash(below))
	return slices.ContainsFunc(w.exclude, func(pattern string) bool {
		pattern = filepath.ToSlash(filepath.Clean(pattern))
		return slices.ContainsFunc(candidates, func(candidate string) bool {
			return doublestar.MatchUnvalidated(pattern, candidate) || doublestar.MatchUnvalidated(pattern+"/**", candidate)
		})
	})
}

// realPath resolves links where it can: the pipe behind <(command) has no path.
func realPath(name string) string {
	if absolute, err := filepath.Abs(name); err == nil {
		name = absolute
	}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	return name
}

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

// source is a file to read.
type source struct {
	File
	// err is set for a folder that cannot be listed, or a link to nothing.
	err error
	// inFolder is set unless a path or a glob named the file itself.
	inFolder bool
}

// walker lists the files of one path, in lexical order.
type walker struct {
	path    string
	exclude []string
	root    string
	entered map[string]bool
	found   []source
	// folders are those that the path itself led to, and plain is set if it named one file.
	folders []string
	plain   bool
}

// walk expands a file, folder or glob.
func walk(path string, exclude []string) (*walker, error) {
	w := &walker{path: path, exclude: exclude, entered: map[string]bool{}}
	if path == Stdin {
		w.found = []source{{File: File{Stdin, Stdin}}}
		return w, nil
	}
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		w.root, w.folders = path, []string{path}
		w.enter(filepath.Clean(path), RealPath(path))
	case err == nil:
		w.plain = true
		if name := filepath.Clean(path); !w.excludes(name) {
			w.found = []source{{File: File{name, RealPath(name)}}}
		}
	case strings.ContainsAny(path, "*?[{"):
		err = w.glob(path)
	default:
		err = unreadable(path, err)
	}
	return w, err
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
	w.folders = []string{w.root}
	slices.Sort(matches)
	for _, match := range matches {
		w.visit(source{Name: match}, fs.ModeSymlink)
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
		w.found = append(w.found, source{File: File{dir, resolved}, err: err})
	}
	for _, entry := range entries {
		// A ConfigMap mount keeps its files in "..data" and links to each by its own name.
		// macOS leaves "._" files of attributes beside the real ones.
		if name := entry.Name(); name != ".git" && !strings.HasPrefix(name, "..") && !strings.HasPrefix(name, "._") {
			w.visit(source{File: File{filepath.Join(dir, name), filepath.Join(resolved, name)}, inFolder: true}, entry.Type())
		}
	}
}

func (w *walker) visit(s source, mode fs.FileMode) {
	if w.excludes(s.Name) {
		return
	}
	if mode&fs.ModeSymlink != 0 {
		target, err := os.Stat(s.Name)
		if err == nil {
			mode = target.Mode()
		}
		s.Resolved, s.err = RealPath(s.Name), err
	}
	switch {
	case mode.IsDir():
		w.enter(s.Name, s.Resolved)
	case (mode.IsRegular() || s.err != nil) && isData(s.Name):
		w.found = append(w.found, s)
	}
}

func isData(name string) bool {
	extension := strings.ToLower(filepath.Ext(name))
	return slices.Contains([]string{".yaml", ".yml", ".json", ".jsonl", ".ndjson"}, extension) || filepath.Base(name) == "Kustomization"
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

// RealPath resolves links where it can: the pipe behind <(command) has no path.
func RealPath(name string) string {
	if absolute, err := filepath.Abs(name); err == nil {
		name = absolute
	}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	return name
}

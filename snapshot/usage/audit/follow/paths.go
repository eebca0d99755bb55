package follow

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"recorder/snapshot/usage/audit"
)

// logsAt lists the files in a folder, or else a file with the copies that rotation has left beside it.
func logsAt(path string) (names []string, err error) {
	if entries, err := os.ReadDir(path); err == nil && len(entries) == 0 {
		return nil, nil
	} else if err == nil {
		inputs, err := audit.Find([]string{path}, nil)
		for _, input := range inputs {
			names = append(names, input.Name)
		}
		return names, err
	}
	folder, base := filepath.Split(path)
	entries, _ := os.ReadDir(filepath.Join(folder, ".")) // a folder that may not be listed can still hold the file
	for _, entry := range entries {
		if !entry.IsDir() && isRotated(entry.Name(), base) {
			names = append(names, folder+entry.Name())
		}
	}
	_, err = os.Stat(path)
	if err == nil {
		names = append(names, path)
	} else if len(names) > 0 && errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return names, err
}

// rotation matches what kube-apiserver puts before a name's extension, or what logrotate puts after it.
var rotation = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(.*)-\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d\.\d{3}(.*)$|^(.*?)[.-]\d[\d-]*$`)
})

func isRotated(name, of string) bool {
	name = strings.TrimSuffix(name, ".gz")
	parts := rotation().FindStringSubmatch(name)
	return parts != nil && strings.Join(parts[1:], "") == of
}

// ErrPipe is the cause of an error about a path that can be read only once.
var ErrPipe = errors.New("is neither a file nor a folder")

// CheckPath refuses a path that is most likely a mistake. A file that does not exist yet is waited for.
func CheckPath(path string) error {
	info, err := os.Stat(path)
	switch {
	case path == "" || strings.Contains(path, "*") && err != nil:
		return fmt.Errorf("%q is neither a file nor a folder; name the log, and its rotated copies are found too", path)
	case errors.Is(err, fs.ErrNotExist):
		_, err = os.Stat(filepath.Dir(filepath.Clean(path)))
		return err
	case err != nil:
		return err
	case !info.IsDir() && !info.Mode().IsRegular():
		return fmt.Errorf("%s %w", path, ErrPipe)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return file.Close()
}

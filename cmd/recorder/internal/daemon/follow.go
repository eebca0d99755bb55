package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"recorder/snapshot"
	"recorder/snapshot/usage/audit"
)

const (
	followInterval = time.Second
	// linger is how long a file that has gone is still read after its last line, since its writer may have it open.
	linger = time.Minute
	// rereadMargin is how much covered time must lie on each side of a file's last change for a start to pass over it.
	rereadMargin = time.Hour
)

// follower reads audit logs as they grow. It keeps each file open, so a rename or
// a removal loses nothing, and stores no offset, since reading twice is harmless.
type follower struct {
	*daemon
	paths []string
	// covered is what the history had accounted for at the start. It is dropped once every path has been listed.
	covered snapshot.Periods
	files   []*logFile
	// lastPass is when the previous pass began.
	lastPass time.Time
}

func (d *daemon) newFollower(paths []string, covered snapshot.Periods) *follower {
	return &follower{daemon: d, paths: paths, covered: covered}
}

func (f *follower) run(ctx context.Context) {
	defer f.close()
	task := f.task(taskAudit, 0)
	for pause := time.Duration(0); sleep(ctx, pause); {
		task.note(ctx, f.pass(ctx, time.Now()))
		// Looking at a folder of thousands of files takes time even if none has changed.
		pause = max(followInterval, time.Duration(len(f.files))*2*time.Millisecond)
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	if _, aborted := errors.AsType[fatal](context.Cause(ctx)); !aborted {
		// A packed file is read in the pass after the one that finds it, which cannot be waited for now.
		for _, now := range []time.Time{time.Now(), time.Now().Add(followInterval)} {
			task.note(last, f.pass(last, now))
		}
	}
}

func (f *follower) close() {
	for _, file := range f.files {
		_ = file.Close()
	}
}

// pass reads what is new in every file. Only if all could be read does it add their coverage,
// so that the history never claims a time of which one log is still unread.
func (f *follower) pass(ctx context.Context, now time.Time) error {
	err := f.match(now)
	for _, file := range f.files {
		if failure := file.catchUp(ctx, now, f.lastPass); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", file.name, failure))
		}
	}
	if f.lastPass = now; err == nil && slices.ContainsFunc(f.files, func(file *logFile) bool { return file.grew }) {
		var tally snapshot.Tally
		for _, file := range f.files {
			// Damage is told again, or a sound log of the same hours would be taken to mend it.
			if file.grew || file.damaged() {
				file.cover(&tally.Coverage)
			}
			file.grew = false
		}
		_, err = f.commits.add(ctx, fromFile, &tally, 0)
		f.commits.now.raise()
	}
	f.files = slices.DeleteFunc(f.files, func(file *logFile) bool {
		if file.listed || now.Sub(file.changed) < linger {
			return false
		}
		_ = file.Close()
		return true
	})
	return err
}

// match opens the files that are new, whatever their names are now.
func (f *follower) match(now time.Time) (err error) {
	byName := map[string]*logFile{}
	for _, file := range f.files {
		if file.listed {
			byName[file.name] = file
		}
		file.listed = false
	}
	for _, path := range f.paths {
		names, failure := logsAt(path)
		err = errors.Join(err, failure)
		for _, name := range names {
			if failure := f.adopt(name, byName[name], now); !errors.Is(failure, fs.ErrNotExist) { // or rotated just now
				err = errors.Join(err, failure)
			}
		}
	}
	if err == nil {
		f.covered = nil
	}
	return err
}

// adopt follows the file at a name. before is the one that had the name in the last pass.
func (f *follower) adopt(name string, before *logFile, now time.Time) error {
	info, err := os.Stat(name)
	if err != nil {
		return err
	}
	known := before
	if known == nil || !os.SameFile(known.info, info) {
		if i := slices.IndexFunc(f.files, func(file *logFile) bool { return os.SameFile(file.info, info) }); i >= 0 {
			known = f.files[i]
		} else {
			around := snapshot.Period{From: info.ModTime().Add(-rereadMargin), To: info.ModTime().Add(rereadMargin)}
			covered := slices.ContainsFunc(f.covered, func(p snapshot.Period) bool { return p.Holds(around) })
			if known, err = openLog(stream{daemon: f.daemon, name: name, from: fromFile}, covered, now); err != nil {
				return err
			}
			if before != nil {
				known.succeed(before.span, now, f.lastPass)
			}
			f.files = append(f.files, known)
		}
	}
	known.name, known.listed = name, true
	return nil
}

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
	if _, err = os.Stat(path); err == nil {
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

// checkAuditLog refuses a path that is most likely a mistake. A file that does not exist yet is waited for.
func checkAuditLog(path string) error {
	info, err := os.Stat(path)
	switch {
	case path == stdinPath:
		return nil
	case path == "" || strings.Contains(path, "*") && err != nil:
		return fmt.Errorf("%q is neither a file nor a folder; name the log, and its rotated copies are found too", path)
	case errors.Is(err, fs.ErrNotExist):
		_, err = os.Stat(filepath.Dir(filepath.Clean(path)))
		return err
	case err != nil:
		return err
	case !info.IsDir() && !info.Mode().IsRegular():
		return fmt.Errorf("%s is neither a file nor a folder; give a pipe as - on standard input", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return file.Close()
}

// Package follow feeds audit logs to an intake as they grow.
//
// It keeps each file open, so a rename or a removal loses nothing. It stores no offset: a start
// reads every file again, which is harmless, and so a process that is killed loses nothing either.
// Tailing libraries follow one name, and lose what is rotated or compressed while they are away.
package follow

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"recorder/snapshot"
	"recorder/snapshot/usage/audit"
)

const (
	// Interval is the least time between two passes.
	Interval = time.Second
	// linger is how long a file that has gone is still read after its last line, since its writer may have it open.
	linger = time.Minute
)

// Sink takes what was read.
type Sink interface {
	// Keep takes batches of calls, which may be empty, and must store them in the order given.
	Keep(context.Context, *snapshot.Tally) error
	// Count is told what the batches since the last Count came from.
	Count(context.Context, audit.Summary) error
}

// commit passes a reading on, with the coverage of the claimed logs.
func commit(ctx context.Context, reading *audit.Reading, claimed []*audit.Log, to Sink) error {
	summary, err := reading.Commit(ctx, claimed, func(tally *snapshot.Tally) error { return to.Keep(ctx, tally) })
	if err != nil {
		return err
	}
	return to.Count(ctx, summary)
}

// Files follows logs, with their rotated copies, and folders of logs.
type Files struct {
	intake *audit.Intake
	sink   Sink
	paths  []string
	files  []*logFile
}

// NewFiles opens nothing before the first pass.
func NewFiles(intake *audit.Intake, sink Sink, paths []string) *Files {
	return &Files{intake: intake, sink: sink, paths: paths}
}

// Close lets go of the files.
func (f *Files) Close() {
	for _, file := range f.files {
		_ = file.Close() // only read
	}
}

// Pause is the time until the next pass. Looking at thousands of files takes time even if none has changed.
func (f *Files) Pause() time.Duration {
	return max(Interval, time.Duration(len(f.files))*2*time.Millisecond)
}

// Pass reads what is new in every file. Only if all could be read does it add their coverage,
// so that a history never claims a time of which one log is still unread.
func (f *Files) Pass(ctx context.Context, now time.Time) error {
	reading := f.intake.Begin()
	defer reading.Close()

	unread := f.match(now)
	reached := make([]progress, len(f.files))
	for i, file := range f.files {
		var err error
		reached[i], err = file.catchUp(ctx, reading, now)
		unread = errors.Join(unread, err)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	var claimed []*audit.Log
	if unread == nil {
		claimed = f.claim(reached)
	}
	if err := commit(ctx, reading, claimed, f.sink); err != nil {
		return err
	}
	for i, file := range f.files {
		file.progress = reached[i]
	}
	f.dropGone(now)
	return unread
}

// claim returns the logs that have grown, and marks them as covered. Damage is
// told again with them, or a sound log of the same hours would be taken to mend it.
func (f *Files) claim(reached []progress) (logs []*audit.Log) {
	if !slices.ContainsFunc(reached, func(p progress) bool { return p.uncovered }) {
		return nil
	}
	for i := range reached {
		if reached[i].uncovered || f.intake.Damaged(reached[i].log) {
			logs = append(logs, reached[i].log)
		}
		reached[i].uncovered = false
	}
	return logs
}

func (f *Files) dropGone(now time.Time) {
	f.files = slices.DeleteFunc(f.files, func(file *logFile) bool {
		if file.listed || now.Sub(file.changed) < linger {
			return false
		}
		_ = file.Close()
		return true
	})
}

// match opens the files that are new, whatever their names are now.
func (f *Files) match(now time.Time) (err error) {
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
	return err
}

// adopt follows the file at a name. known is the one that had the name in the last pass.
func (f *Files) adopt(name string, known *logFile, now time.Time) error {
	info, err := os.Stat(name)
	if err != nil {
		return err
	}
	if known == nil || !os.SameFile(known.info, info) {
		if i := slices.IndexFunc(f.files, func(file *logFile) bool { return os.SameFile(file.info, info) }); i >= 0 {
			known = f.files[i]
		} else {
			known, err = openLog(name, now)
			if err != nil {
				return err
			}
			f.files = append(f.files, known)
		}
	}
	known.name, known.listed = name, true
	return nil
}

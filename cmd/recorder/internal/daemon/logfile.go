package daemon

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"recorder/snapshot"
	"recorder/snapshot/usage/audit"
)

// logFile is one followed file.
type logFile struct {
	*os.File
	stream
	// info is the file as last seen, and changed when it last differed.
	info    fs.FileInfo
	changed time.Time
	// listed is set if the last pass found a name for it.
	listed bool
	// unread is set if it may hold more than was tallied, and grew if it holds more than is covered.
	unread, grew bool
	// refusal is why it cannot be read whole, which holds until it changes.
	refusal error

	// head is its first bytes, by which a file that was truncated and has grown again is told.
	head   []byte
	offset int64
	// before is the silence from the last event of the log that this one replaced until it did so.
	before snapshot.Period
}

// openLog leaves a file that is covered unread, unless it changes.
func openLog(account stream, covered bool, now time.Time) (*logFile, error) {
	file, err := os.Open(account.name)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	log := &logFile{File: file, stream: account, info: info, changed: now, unread: !covered}
	if info.ModTime().Before(now) {
		log.changed = info.ModTime()
	}
	return log, nil
}

// succeed notes that the file took the place of another since the last pass. If that was
// long ago, further logs may have come and gone unseen, and the silence is not vouched for.
func (l *logFile) succeed(earlier snapshot.Period, now, lastPass time.Time) {
	if !earlier.IsZero() && now.Sub(lastPass) < linger {
		l.before = snapshot.Period{From: earlier.To, To: lastPass}
	}
}

// catchUp reads what the file holds beyond what was read.
func (l *logFile) catchUp(ctx context.Context, now, lastPass time.Time) error {
	info, err := l.Stat()
	if err != nil {
		return err
	}
	if info.Size() != l.info.Size() || !info.ModTime().Equal(l.info.ModTime()) {
		l.info, l.changed, l.unread, l.refusal = info, now, true, nil
	}
	if !l.unread {
		return l.refusal
	}
	head, err := io.ReadAll(io.NewSectionReader(l, 0, headSize))
	if err != nil {
		return err
	}
	if info.Size() < l.offset || !bytes.HasPrefix(head, l.head) {
		l.succeed(l.span, now, lastPass)
		l.stream, l.offset = stream{daemon: l.daemon, name: l.name, from: l.from}, 0
	}
	l.head = head
	events := l.events
	if l.offset == 0 && (isPacked(head) || l.isOneLongLine()) {
		err = l.readWhole(ctx, now)
	} else {
		rest := info.Size() - l.offset
		var length int64
		length, err = l.readLines(ctx, io.NewSectionReader(l, l.offset, rest), int(min(rest+1, 1<<20)))
		l.offset, l.unread = l.offset+length, err != nil
	}
	if l.events > events {
		l.grew = true
		// Only a log that goes on from the time of the change continues the earlier one. An export may not.
		if l.span.From.Sub(l.before.To).Abs() < linger || l.span.From.After(l.before.To) {
			l.span = l.span.Join(snapshot.Period{From: l.before.From, To: l.before.From})
		}
		l.before = snapshot.Period{}
	}
	return err
}

// isOneLongLine reports whether the file is an export with no line breaks, and too large to be taken for a line.
func (l *logFile) isOneLongLine() bool {
	if l.info.Size() < mostLine || !bytes.HasPrefix(l.head, []byte("{")) {
		return false
	}
	_, err := bufio.NewReaderSize(io.NewSectionReader(l, 0, mostLine), mostLine).ReadSlice('\n')
	return err != nil
}

// readWhole reads a packed file once it has stopped growing. One that is cut
// off may still be being written, so its damage counts only when it stays so.
func (l *logFile) readWhole(ctx context.Context, now time.Time) error {
	rested := now.Sub(l.changed)
	if rested < followInterval/2 {
		return nil
	}
	whole, err := l.readPacked(ctx, io.NewSectionReader(l, 0, l.info.Size()))
	if ctx.Err() != nil || whole.Damaged() && rested < linger {
		return ctx.Err()
	}
	l.unread = false
	if errors.Is(err, audit.ErrNoEvents) {
		return nil
	}
	if l.refusal = err; err != nil {
		return err
	}
	l.enter(whole)
	return l.hand(ctx, &snapshot.Tally{}, whole.Events)
}

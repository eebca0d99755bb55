package follow

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"recorder/snapshot/usage/audit"
)

// headSize is enough of a log to hold its first audit ID.
const headSize = 256

// logFile is one followed file.
type logFile struct {
	*os.File
	name string
	// listed is set if the last pass found a name for it.
	listed bool
	progress
}

// progress is how far a file has been read. It moves on only once what was read is committed.
type progress struct {
	log *audit.Log
	// info is the file as last seen, and changed when it last differed.
	info    fs.FileInfo
	changed time.Time
	// head is its first bytes, by which a file that was truncated and has grown again is told.
	head   []byte
	offset int64
	// unread is set if it may hold more than was tallied, and uncovered if more was tallied than is covered.
	unread, uncovered bool
	// refusal is why it cannot be read whole, which holds until it changes.
	refusal error
}

func openLog(name string, now time.Time) (*logFile, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	start := progress{log: &audit.Log{}, info: info, changed: now, unread: true}
	if info.ModTime().Before(now) {
		start.changed = info.ModTime()
	}
	return &logFile{File: file, name: name, progress: start}, nil
}

// catchUp reads what the file holds beyond what was read, and returns how far that is.
func (l *logFile) catchUp(ctx context.Context, into *audit.Reading, now time.Time) (progress, error) {
	next := *l
	info, err := l.Stat()
	if err != nil {
		return l.progress, err
	}
	if info.Size() != l.info.Size() || !info.ModTime().Equal(l.info.ModTime()) {
		next.info, next.changed, next.unread, next.refusal = info, now, true, nil
	}
	if !next.unread {
		return next.progress, next.refusal
	}
	next.head, err = io.ReadAll(io.NewSectionReader(l, 0, headSize))
	if err != nil {
		return l.progress, err
	}
	if info.Size() < l.offset || !bytes.HasPrefix(next.head, l.head) {
		next.log, next.offset = &audit.Log{}, 0
	}
	end, err := next.endOfLines()
	if err != nil {
		return l.progress, err
	}
	oneLongLine := end == 0 && info.Size() >= audit.MaxRecord && bytes.HasPrefix(next.head, []byte("{"))
	if next.offset == 0 && (isPacked(next.head) || oneLongLine) {
		err = next.readWhole(ctx, into, now)
	} else {
		err = next.readLines(ctx, into, end)
	}
	return next.progress, err
}

// endOfLines returns the place after the last line break, or the offset if there is none beyond it.
func (l *logFile) endOfLines() (int64, error) {
	block := make([]byte, 16<<10)
	for end := l.info.Size(); end > l.offset; {
		start := max(end-int64(len(block)), l.offset)
		n, err := l.ReadAt(block[:end-start], start)
		if err != nil && !errors.Is(err, io.EOF) {
			return 0, err
		}
		if at := bytes.LastIndexByte(block[:n], '\n'); at >= 0 {
			return start + int64(at) + 1, nil
		}
		end = start
	}
	return l.offset, nil
}

// readLines reads up to end. A last line with no end is tallied if it is a sound
// record. It is read again with what follows, and is never taken for broken.
func (l *logFile) readLines(ctx context.Context, into *audit.Reading, end int64) error {
	lines := audit.Piece{Name: l.name, Text: l.section(l.offset, end), SkipLongLines: true}
	if _, err := into.Read(ctx, l.log, lines); err != nil {
		return err
	}
	l.offset, l.uncovered = end, true
	if end < l.info.Size() {
		last := audit.Piece{Name: l.name, Text: l.section(end, l.info.Size()), SkipLongLines: true, Unfinished: true}
		if _, err := into.Read(ctx, l.log, last); err != nil {
			return err
		}
	}
	l.unread = false
	return nil
}

// readWhole reads a packed file once it has stopped growing. One that is cut
// off may still be being written, so its damage counts only when it stays so.
func (l *logFile) readWhole(ctx context.Context, into *audit.Reading, now time.Time) error {
	rested := now.Sub(l.changed)
	if rested < Interval/2 {
		return nil
	}
	whole := audit.Piece{Name: l.name, Text: l.section(0, l.info.Size()), Unfinished: rested < linger}
	l.log = &audit.Log{}
	sound, err := into.Read(ctx, l.log, whole)
	l.unread, l.uncovered, l.refusal = err == nil && !sound && whole.Unfinished, true, err
	return err
}

func (l *logFile) section(from, to int64) io.Reader {
	return &afterZeros{text: io.NewSectionReader(l, from, to-from)}
}

// afterZeros leaves out the hole at the start of a file that was truncated under its writer.
type afterZeros struct {
	text    io.Reader
	started bool
}

func (a *afterZeros) Read(buffer []byte) (int, error) {
	for {
		n, err := a.text.Read(buffer)
		if a.started {
			return n, err
		}
		if first := slices.IndexFunc(buffer[:n], func(b byte) bool { return b != 0 }); first >= 0 {
			a.started = true
			return copy(buffer, buffer[first:n]), err
		}
		if err != nil {
			return 0, err
		}
	}
}

// isPacked reports whether a log that starts so can only be read whole: it is
// compressed, has a byte-order mark, or is a list or a pretty-printed document.
func isPacked(head []byte) bool {
	line, _, whole := bytes.Cut(head, []byte("\n"))
	line = bytes.TrimSpace(line)
	if len(line) == 0 {
		return false
	}
	const gzipStart, firstBeyondASCII = 0x1f, 0x80
	opensDocument := whole && (line[len(line)-1] == '[' || string(line) == "{")
	return line[0] == gzipStart || line[0] >= firstBeyondASCII || line[0] == '[' || opensDocument
}

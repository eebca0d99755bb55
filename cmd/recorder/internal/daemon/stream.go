package daemon

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"

	"recorder/cmd/recorder/internal/render"
	"recorder/snapshot"
	"recorder/snapshot/usage/audit"
)

const (
	stdinPath = "-"
	// mostLine is the longest line that is read, as for ingest.
	mostLine = 16 << 20
	// headSize is enough of a log to hold its first audit ID.
	headSize = 256
)

// stream is the account of one audit log that is read piece by piece. Its coverage is
// what ingest would give for the same bytes: from the first event to the last, over any silence.
type stream struct {
	daemon *daemon
	name   string
	from   intake

	span           snapshot.Period
	events, broken int
	// reads is set if the log holds reads too, and lost if an unknown number of events went missing.
	reads, lost bool
	// inLongLine is set while the rest of a line over the limit is passed over.
	inLongLine bool
}

func (s *stream) damaged() bool {
	return s.lost || audit.Summary{Events: s.events, Broken: s.broken}.Damaged()
}

// cover adds the time that the log accounts for.
func (s *stream) cover(coverage *snapshot.AuditCoverage) {
	if s.events == 0 {
		return
	}
	coverage.Logged = append(coverage.Logged, s.span)
	if s.reads {
		coverage.Reads = append(coverage.Reads, s.span)
	}
	if s.damaged() {
		coverage.Damaged = append(coverage.Damaged, s.span)
	}
}

// enter adds a piece to the account. Until its first event, a file may be no audit log at all.
func (s *stream) enter(piece audit.Summary) {
	s.span, s.events, s.broken = s.span.Join(piece.Period), s.events+piece.Events, s.broken+piece.Broken
	s.reads = s.reads || piece.Events > 0 && !piece.WritesOnly
	s.lost = s.lost || piece.Damaged() && !audit.Summary{Events: piece.Events, Broken: piece.Broken}.Damaged()
	if piece.Broken > 0 && s.events > 0 {
		s.daemon.metrics.broken.WithLabelValues(string(s.from)).Add(float64(piece.Broken))
		if s.broken == piece.Broken {
			s.daemon.Log.Warn().Str("log", s.name).Str("reason", piece.FirstBroken[0].Reason).Msg("a record of an audit log is broken")
		}
	}
}

// hand passes calls to the committer. The coverage of files follows when all of them are read.
func (s *stream) hand(ctx context.Context, tally *snapshot.Tally, events int) error {
	if tally.Coverage = (snapshot.AuditCoverage{}); s.from == fromStdin {
		s.cover(&tally.Coverage)
	}
	_, err := s.daemon.commits.add(ctx, s.from, tally, events)
	return err
}

// readLines tallies whole lines as they come, and returns their length. A last line with no end
// is tallied if it is a sound record. It is not part of the length, and is never taken for broken.
func (s *stream) readLines(ctx context.Context, input io.Reader, bufferSize int) (length int64, err error) {
	lines := bufio.NewScanner(input)
	lines.Buffer(make([]byte, bufferSize), mostLine)
	lines.Split(wholeLines)
	for lines.Scan() && ctx.Err() == nil {
		text := lines.Bytes()
		size, whole := len(text), text[len(text)-1] == '\n'
		if s.inLongLine {
			_, text, _ = bytes.Cut(text, []byte("\n"))
		}
		// A file that was truncated under its writer begins with a hole.
		text = bytes.TrimLeft(text, "\x00")
		var tally snapshot.Tally
		piece, err := audit.Parse(text, &tally)
		switch long := !whole && size >= mostLine; {
		case err != nil:
			s.lost = true
			s.daemon.Log.Warn().Str("log", s.name).Str("error", render.Text(err.Error())).Msg("passed over a part of an audit log")
		case long && len(text) > 0:
			piece = audit.Summary{Broken: 1, FirstBroken: []audit.Broken{{Reason: "a line is over 16 MiB"}}}
			s.inLongLine = true
		case whole:
			s.inLongLine = false
		case !long && piece.Broken > 0:
			return length, lines.Err()
		}
		if s.enter(piece); piece.Events > 0 {
			if err := s.hand(ctx, &tally, piece.Events); err != nil {
				return length, err
			}
		}
		if whole || size >= mostLine {
			length += int64(size)
		}
	}
	return length, errors.Join(lines.Err(), ctx.Err())
}

// wholeLines is a bufio.SplitFunc that takes all the whole lines at hand. Failing that,
// it takes the part of one that ends the input or fills the buffer.
func wholeLines(data []byte, atEOF bool) (int, []byte, error) {
	end := bytes.LastIndexByte(data, '\n') + 1
	if end == 0 && (atEOF || len(data) >= mostLine) {
		end = len(data)
	}
	if end == 0 {
		return 0, nil, nil
	}
	return end, data[:end], nil
}

// isPacked reports whether a log that starts so can only be read whole: it is
// compressed, has a byte-order mark, or is a list or a pretty-printed document.
func isPacked(head []byte) bool {
	line, _, whole := bytes.Cut(head, []byte("\n"))
	line = bytes.TrimSpace(line)
	return len(line) > 0 && (line[0] == 0x1f || line[0] >= 0x80 || line[0] == '[' || line[len(line)-1] == '[' && whole || string(line) == "{" && whole)
}

// readPacked tallies a log that is complete.
func (s *stream) readPacked(ctx context.Context, input io.Reader) (audit.Summary, error) {
	return audit.Read(ctx, s.name, input, audit.Options{
		Commit: func(tally *snapshot.Tally) error { return s.hand(ctx, tally, 0) },
	})
}

func (d *daemon) readStdin(ctx context.Context) {
	s := &stream{daemon: d, name: "standard input", from: fromStdin}
	input := bufio.NewReader(d.Stdin)
	_, _ = input.Peek(1) // waits for the first bytes; the next read reports a failure
	head, _ := input.Peek(input.Buffered())
	var err error
	if isPacked(head) {
		var whole audit.Summary
		if whole, err = s.readPacked(ctx, input); err == nil {
			s.enter(whole)
			err = s.hand(ctx, &snapshot.Tally{}, whole.Events)
		}
	} else {
		_, err = s.readLines(ctx, input, 1<<20)
	}
	if ctx.Err() == nil {
		d.Log.Warn().Err(err).Int("events", s.events).Msg("standard input has ended; the daemon goes on without it")
	}
}

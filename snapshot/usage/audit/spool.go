package audit

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"recorder/snapshot"
)

// spool holds full batches in a temporary file. A second cluster or a file that is no
// log can turn up at the very end, and by then nothing may have been committed.
// Most runs fit in one batch and never make the file.
type spool struct {
	file    *os.File
	encoder *gob.Encoder
	// sizes are the numbers of rows in the batches.
	sizes []int
}

// spooledRow is snapshot.Calls in a form that gob can carry.
type spooledRow struct {
	Build                   snapshot.Build
	API                     snapshot.API
	Deprecated, MoreTouched bool
	Days                    []spooledDay
	Touched                 []snapshot.Touch
}

type spooledDay struct {
	From, To  int64
	Verbs     snapshot.Verbs
	Outcomes  snapshot.Outcomes
	Slots     snapshot.Slots
	Successes snapshot.Successes
	Requests  []byte
}

func (s *spool) add(tally *snapshot.Tally) error {
	if err := s.write(tally); err != nil {
		return fmt.Errorf("cannot set a large tally aside: %w; point TMPDIR at a writable folder with free space", err)
	}
	s.sizes = append(s.sizes, tally.Len())
	return nil
}

func (s *spool) write(tally *snapshot.Tally) (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "recorder-ingest-"); err != nil {
			return err
		}
		_ = os.Remove(s.file.Name()) // leaves nothing after a crash, where the system allows it
		s.encoder = gob.NewEncoder(s.file)
	}
	var days []spooledDay
	for _, calls := range tally.Rows() {
		days = days[:0]
		for _, day := range calls.Days {
			requests, err := day.Requests.AppendBinary(nil)
			if err != nil {
				return err
			}
			days = append(days, spooledDay{day.From.UnixMicro(), day.To.UnixMicro(), day.Verbs, day.Outcomes, day.Slots, day.Successes, requests})
		}
		if err := s.encoder.Encode(&spooledRow{calls.Build, calls.API, calls.Deprecated, calls.MoreTouched, days, calls.Touched}); err != nil {
			return err
		}
	}
	return nil
}

// replay commits the spooled batches in order, and then the last one.
func (s *spool) replay(ctx context.Context, last *snapshot.Tally, commit func(*snapshot.Tally) error) error {
	if s.file == nil {
		return commit(last)
	}
	// It waits on disk like the others, so that one batch at a time is in memory.
	coverage := last.Coverage
	if err := s.add(last); err != nil {
		return err
	}
	decoder := gob.NewDecoder(io.NewSectionReader(s.file, 0, 1<<62))
	for i, size := range s.sizes {
		tally, err := readBatch(decoder, size)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		if i == len(s.sizes)-1 {
			tally.Coverage = coverage
		}
		if err := commit(tally); err != nil {
			return err
		}
	}
	return nil
}

func readBatch(decoder *gob.Decoder, size int) (*snapshot.Tally, error) {
	tally := &snapshot.Tally{}
	for range size {
		var row spooledRow
		if err := decoder.Decode(&row); err != nil {
			return nil, err
		}
		calls := tally.Of(row.Build, row.API)
		calls.Deprecated, calls.MoreTouched, calls.Touched = row.Deprecated, row.MoreTouched, row.Touched
		calls.Days = make([]snapshot.Day, len(row.Days))
		for i, from := range row.Days {
			day := &calls.Days[i]
			day.From, day.To = time.UnixMicro(from.From).UTC(), time.UnixMicro(from.To).UTC()
			day.Verbs, day.Outcomes = from.Verbs, from.Outcomes
			day.Slots, day.Successes = from.Slots, from.Successes
			if err := day.Requests.UnmarshalBinary(from.Requests); err != nil {
				return nil, err
			}
		}
	}
	return tally, nil
}

func (s *spool) discard() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}

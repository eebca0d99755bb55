package audit

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"recorder/snapshot"
)

// spool holds full batches in a temporary file. A second cluster or a file that is no
// log can turn up at the very end, and by then nothing may have been committed.
// Most runs fit in one batch and never make the file.
type spool struct {
	file    *os.File
	writer  *bufio.Writer
	encoder *gob.Encoder
	// sizes are the numbers of rows in the batches.
	sizes []int
}

func (s *spool) add(tally *snapshot.Tally) error {
	if err := s.write(tally); err != nil {
		return fmt.Errorf("cannot set a large tally aside: %w; point TMPDIR at a writable folder with free space", err)
	}
	s.sizes = append(s.sizes, tally.Len())
	return nil
}

func (s *spool) write(tally *snapshot.Tally) error {
	if s.file == nil {
		file, err := os.CreateTemp("", "recorder-ingest-")
		if err != nil {
			return err
		}
		_ = os.Remove(file.Name()) // leaves nothing after a crash, where the system allows it
		s.file, s.writer = file, bufio.NewWriter(file)
		s.encoder = gob.NewEncoder(s.writer)
	}
	for calls := range tally.All() {
		if err := s.encoder.Encode(calls); err != nil {
			return err
		}
	}
	return s.writer.Flush()
}

// replay passes on the batches in order.
func (s *spool) replay(ctx context.Context, each func(tally *snapshot.Tally, last bool) error) error {
	decoder := gob.NewDecoder(io.NewSectionReader(s.file, 0, math.MaxInt64))
	for i, size := range s.sizes {
		tally, err := readBatch(decoder, size)
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		if err := each(tally, i == len(s.sizes)-1); err != nil {
			return err
		}
	}
	return nil
}

func readBatch(decoder *gob.Decoder, size int) (*snapshot.Tally, error) {
	tally := &snapshot.Tally{}
	for range size {
		var calls snapshot.Calls
		if err := decoder.Decode(&calls); err != nil {
			return nil, err
		}
		*tally.Of(calls.Build, calls.API) = calls
	}
	return tally, nil
}

func (s *spool) discard() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}

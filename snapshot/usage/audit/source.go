package audit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
)

// limits bound the memory that reading takes. Tests lower them.
type limits struct {
	// chunk is large enough that waking the next worker takes little of the time.
	chunk, record, batch int
	// backlog is how many calls a worker may hold, and index how many bytes of their names.
	backlog, index int
}

func defaultLimits() limits {
	return limits{chunk: 1 << 20, record: 16 << 20, batch: 24 << 20, backlog: 16 << 10, index: 4 << 20}
}

// source hands one input's text to workers, a chunk at a time.
type source struct {
	sync.Mutex
	limits limits
	text   io.Reader
	// rest was read and not yet parsed. It starts on this line and at this position.
	rest     []byte
	line     int
	position position
	done     bool
	// failure is why the text ended early, if it did.
	failure error
}

// worker is the memory that one goroutine reuses from chunk to chunk.
type worker struct {
	parser
	buffer  []byte
	backlog backlog
}

// next parses one chunk and passes it to count, with its first line. It reports false when none is left.
func (s *source) next(w *worker, count func(w *worker, line int) error) (bool, error) {
	s.Lock()
	unlock := sync.OnceFunc(s.Unlock)
	defer unlock()
	if s.done {
		return false, nil
	}
	// A large record grows in rest and is dealt with under the lock, so only one is in memory at a time.
	large := len(s.rest) > s.limits.chunk/2
	var data []byte
	if large {
		data = s.fill(s.rest, min(len(s.rest)*2, s.limits.record+1))
		defer func() { w.parser = parser{} }()
	} else {
		w.buffer = s.fill(append(w.buffer[:0], s.rest...), s.limits.chunk)
		data = w.buffer
	}

	line, from, end, until := s.line, s.position, len(data), position{}
	if !s.done {
		end, until = boundary(data, from)
	}
	final := end > 0 || s.done
	if !final {
		// Only parsing tells where a record ends, so the other workers have to wait.
		end = w.parse(data, from, false)
		until = w.position
	}
	s.position = until
	s.line += bytes.Count(data[:end], []byte("\n"))
	if len(data)-end > s.limits.record {
		s.done = true
		return false, fmt.Errorf("line %d: a record is %w of %d MiB; log at the Metadata level, or leave that line out", s.line, errOverLimit, s.limits.record>>20)
	}
	if large {
		defer func() { s.rest = data[:copy(data, data[end:])] }()
	} else {
		s.rest = append(s.rest[:0], data[end:]...)
		unlock()
	}
	if final {
		w.parse(data[:end], from, true)
		w.expect(until)
	}
	return true, count(w, line)
}

// fill reads until data has the given size, or the text ends.
func (s *source) fill(data []byte, size int) []byte {
	data = slices.Grow(data, size-len(data))
	for len(data) < size && !s.done {
		n, err := s.text.Read(data[len(data):size])
		data, s.done = data[:len(data)+n], err != nil
		if !errors.Is(err, io.EOF) {
			s.failure = err
		}
	}
	return data
}

package frame

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"
)

// source hands one input's text to workers, a chunk at a time.
type source struct {
	mutex   sync.Mutex
	limits  Limits
	options Options
	text    io.Reader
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
	parser parser
	buffer []byte
}

// next has a worker parse and flush one chunk. It reports false when none is left.
func (s *source) next(w *worker) (damage Damage, more bool, err error) {
	s.mutex.Lock()
	unlock := sync.OnceFunc(s.mutex.Unlock)
	defer unlock()
	if s.done {
		return Damage{}, false, nil
	}
	// A large record grows in rest and is dealt with under the lock, so only one is in memory at a time.
	large := len(s.rest) > s.limits.Chunk/2
	var data []byte
	if large {
		data = s.fill(s.rest, min(len(s.rest)*2, s.limits.Record+1))
		defer func() { w.parser = parser{decoder: w.parser.decoder} }()
	} else {
		w.buffer = s.fill(append(w.buffer[:0], s.rest...), s.limits.Chunk)
		data = w.buffer
	}

	p, line, from, end, until := &w.parser, s.line, s.position, len(data), position{}
	if !s.done {
		end, until = boundary(data, from)
	}
	final := end > 0 || s.done
	if !final {
		// Only parsing tells where a record ends, so the other workers have to wait.
		end = p.parse(data, line, from, false)
		until = p.position
	}
	if len(data)-end > s.limits.Record {
		if !s.options.SkipLongLines {
			s.done = true
			return Damage{}, false, &RecordSizeError{Line: line, Limit: s.limits.Record}
		}
		p.note(end, TooLong)
		p.damage.LostMany = p.damage.LostMany || until.lists > 0 || holdsSeveral(data)
		end, until = len(data), position{skipIndent: restOfLine}
	}
	s.position = until
	s.line += bytes.Count(data[:end], []byte("\n"))
	if large {
		defer func() { s.rest = data[:copy(data, data[end:])] }()
	} else {
		s.rest = append(s.rest[:0], data[end:]...)
		unlock()
	}
	if final {
		p.parse(data[:end], line, from, true)
		p.expect(until)
	}
	return p.damage, true, p.decoder.Flush()
}

// fill reads until data has the given size, or the text ends. A short text gets a short buffer.
func (s *source) fill(data []byte, size int) []byte {
	const leastGrowth = 32 << 10
	for len(data) < size && !s.done {
		if len(data) == cap(data) {
			data = slices.Grow(data, min(max(3*len(data), leastGrowth), size-len(data)))
		}
		n, err := s.text.Read(data[len(data):min(size, cap(data))])
		data, s.done = data[:len(data)+n], err != nil
		if !errors.Is(err, io.EOF) {
			s.failure = err
		}
	}
	return data
}

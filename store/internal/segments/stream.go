package segments

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"recorder/store/internal/compress"
)

// stream expands one block at a time, since a month is many times the size of its largest. It panics as a decoder does.
type stream struct {
	in     *bufio.Reader
	done   func()
	buffer bytes.Buffer
}

func openStream(compressed []byte) *stream {
	expanded, done := compress.Stream(compressed)
	return &stream{in: bufio.NewReader(expanded), done: done}
}

func (s *stream) more() bool {
	_, err := s.in.Peek(1)
	return !errors.Is(err, io.EOF)
}

// block returns the next one, which lasts until the one after is read.
func (s *stream) block() decoder {
	s.buffer.Reset()
	length, err := binary.ReadUvarint(s.in)
	if err != nil {
		panic(errMalformed)
	}
	if copied, _ := io.CopyN(&s.buffer, s.in, int64(length)); uint64(copied) != length {
		panic(errMalformed)
	}
	return s.buffer.Bytes()
}

func (s *stream) text() string { return string(s.block()) }

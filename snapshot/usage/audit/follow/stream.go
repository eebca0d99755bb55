package follow

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"

	"recorder/snapshot/usage/audit"
)

// Stream feeds a pipe to an intake until it ends: its lines as they come, or all of it if it is packed.
func Stream(ctx context.Context, intake *audit.Intake, sink Sink, name string, pipe io.Reader) error {
	var log audit.Log
	feed := func(text io.Reader) error {
		reading := intake.Begin()
		defer reading.Close()
		piece := audit.Piece{Name: name, Text: text, SkipLongLines: true}
		if _, err := reading.Read(ctx, &log, piece); err != nil {
			return err
		}
		return commit(ctx, reading, []*audit.Log{&log}, sink)
	}

	input := bufio.NewReaderSize(pipe, 1<<20)
	for first := true; ; first = false {
		_, err := input.Peek(1) // waits for more
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		atHand, _ := input.Peek(input.Buffered())
		switch whole := bytes.LastIndexByte(atHand, '\n') + 1; {
		case first && isPacked(atHand):
			return feed(input)
		case whole > 0:
			err = feed(io.LimitReader(input, int64(whole)))
		default:
			err = feed(&oneLine{input: input})
		}
		if err != nil {
			return err
		}
	}
}

// oneLine reads up to the end of a line, however long that is.
type oneLine struct {
	input *bufio.Reader
	ended bool
}

func (l *oneLine) Read(buffer []byte) (int, error) {
	if l.ended {
		return 0, io.EOF
	}
	if _, err := l.input.Peek(1); err != nil {
		return 0, err
	}
	atHand, _ := l.input.Peek(min(l.input.Buffered(), len(buffer)))
	if at := bytes.IndexByte(atHand, '\n'); at >= 0 {
		buffer, l.ended = buffer[:at+1], true
	}
	return l.input.Read(buffer)
}

package audit

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// maxGzipLayers allows for Firehose, which can compress what CloudWatch has compressed already.
	maxGzipLayers = 2
	// Past freeExpansion bytes, text may be maxExpansion times the size of its input.
	freeExpansion = 64 << 20
	maxExpansion  = 500
)

var errOverLimit = errors.New("over the limit")

// meter counts the bytes of an input.
type meter struct {
	ctx      context.Context
	input    io.Reader
	progress func(int64)
	bytes    int64
	// failure tells an input that cannot be read from one whose content is damaged.
	failure error
}

func (m *meter) Read(buffer []byte) (int, error) {
	n, err := m.input.Read(buffer)
	if m.ctx.Err() != nil {
		n, err = 0, m.ctx.Err()
	}
	if m.bytes += int64(n); n > 0 && m.progress != nil {
		m.progress(int64(n))
	}
	if err != nil && !errors.Is(err, io.EOF) {
		m.failure = err
	}
	return n, err
}

// decoded is an input as UTF-8 text. Its first read finds out how the input is packed.
type decoded struct {
	raw   *meter
	text  io.Reader
	bytes int64
}

func (d *decoded) Read(buffer []byte) (n int, err error) {
	if d.text == nil {
		if d.text, err = decode(d.raw); err != nil {
			return 0, err
		}
	}
	n, err = d.text.Read(buffer)
	if d.bytes += int64(n); d.bytes > freeExpansion+maxExpansion*d.raw.bytes {
		return 0, fmt.Errorf("it expands to %w of %d times its size; if it is a log, unpack it into standard input", errOverLimit, maxExpansion)
	}
	return n, err
}

func decode(raw io.Reader) (io.Reader, error) {
	for layers := 0; ; layers++ {
		text := bufio.NewReaderSize(raw, 32<<10)
		head, err := text.Peek(2)
		switch {
		case len(head) == 0:
			return nil, err
		case head[0] >= utf8.RuneSelf: // ASCII is spared the copying
			return transform.NewReader(text, unicode.BOMOverride(transform.Nop)), nil
		case string(head) != "\x1f\x8b" || layers == maxGzipLayers:
			return text, nil
		}
		if raw, err = gzip.NewReader(text); err != nil {
			return nil, err
		}
	}
}

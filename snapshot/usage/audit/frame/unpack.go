package frame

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

// ErrExpansion refuses compressed input that unpacks to more than any log does.
var ErrExpansion = fmt.Errorf("it expands to over the limit of %d times its size", maxExpansion)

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
	m.bytes += int64(n)
	if n > 0 && m.progress != nil {
		m.progress(int64(n))
	}
	if err != nil && !errors.Is(err, io.EOF) {
		m.failure = err
	}
	return n, err
}

// unpacked is an input as UTF-8 text. Its first read finds out how the input is packed.
type unpacked struct {
	raw   *meter
	text  io.Reader
	bytes int64
}

func (u *unpacked) Read(buffer []byte) (n int, err error) {
	if u.text == nil {
		u.text, err = unpack(u.raw)
		if err != nil {
			return 0, err
		}
	}
	n, err = u.text.Read(buffer)
	u.bytes += int64(n)
	if u.bytes > freeExpansion+maxExpansion*u.raw.bytes {
		return 0, ErrExpansion
	}
	return n, err
}

func unpack(raw io.Reader) (io.Reader, error) {
	for layers := 0; ; layers++ {
		text := bufio.NewReaderSize(raw, 4<<10)
		head, err := text.Peek(2)
		switch {
		case len(head) == 0:
			return nil, err
		case head[0] >= utf8.RuneSelf: // ASCII is spared the copying
			return transform.NewReader(text, unicode.BOMOverride(transform.Nop)), nil
		case string(head) != "\x1f\x8b" || layers == maxGzipLayers:
			return text, nil
		}
		raw, err = gzip.NewReader(bufio.NewReaderSize(text, 32<<10))
		if err != nil {
			return nil, err
		}
	}
}

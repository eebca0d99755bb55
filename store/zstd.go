package store

import (
	"sync"

	"github.com/klauspost/compress/zstd"
)

// The coders are costly to make, and fail only on invalid options.
var (
	// tightly is for what is kept, and quickly for open segments, which are rewritten within days.
	tightly, quickly = &compressor{level: zstd.SpeedDefault}, &compressor{level: zstd.SpeedFastest}

	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(1<<30))
		return decoder
	})
)

// compressor lends each goroutine an encoder.
type compressor struct {
	level    zstd.EncoderLevel
	encoders sync.Pool
}

func (c *compressor) compress(to, data []byte) []byte {
	encoder, found := c.encoders.Get().(*zstd.Encoder)
	if !found {
		encoder, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(c.level), zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false), zstd.WithWindowSize(1<<20))
	}
	defer c.encoders.Put(encoder)
	return encoder.EncodeAll(data, to)
}

func decompress(to, data []byte) ([]byte, error) { return decompressor().DecodeAll(data, to) }

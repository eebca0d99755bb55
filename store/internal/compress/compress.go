// Package compress is the zstd of a history's records. They have checksums of their own.
package compress

import (
	"sync"

	"github.com/klauspost/compress/zstd"
)

// The coders are costly to make, and fail only on invalid options.
var (
	small = encoders(zstd.SpeedDefault)
	fast  = encoders(zstd.SpeedFastest)

	decoder = sync.OnceValue(func() *zstd.Decoder {
		made, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(1<<30))
		return made
	})
)

func encoders(level zstd.EncoderLevel) *sync.Pool {
	return &sync.Pool{New: func() any {
		made, _ := zstd.NewWriter(nil,
			zstd.WithEncoderLevel(level), zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false), zstd.WithWindowSize(1<<20))
		return made
	}}
}

func encode(pool *sync.Pool, to, data []byte) []byte {
	encoder := pool.Get().(*zstd.Encoder)
	defer pool.Put(encoder)
	return encoder.EncodeAll(data, to)
}

// Small appends data, compressed for keeping.
func Small(to, data []byte) []byte { return encode(small, to, data) }

// Fast appends data that will be rewritten within days, compressed in less time.
func Fast(to, data []byte) []byte { return encode(fast, to, data) }

// Expand appends what was compressed.
func Expand(to, data []byte) ([]byte, error) { return decoder().DecodeAll(data, to) }

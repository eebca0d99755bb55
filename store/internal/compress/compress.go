// Package compress is the zstd of a history's records. They have checksums of their own.
package compress

import (
	"bytes"
	"io"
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
	streamers = sync.Pool{New: func() any {
		made, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(1<<30), zstd.WithDecoderConcurrency(1))
		return made
	}}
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

// Stream is Expand for what is too large to hold whole. Call done when the reader is no longer used.
func Stream(data []byte) (expanded io.Reader, done func()) {
	streamer := streamers.Get().(*zstd.Decoder)
	_ = streamer.Reset(bytes.NewReader(data)) // fails only once it is closed
	return streamer, func() {
		_ = streamer.Reset(nil)
		streamers.Put(streamer)
	}
}

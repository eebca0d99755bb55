// Package audit tallies Kubernetes audit logs.
package audit

import (
	"context"
	"errors"
	"io"

	"recorder/snapshot"
)

// Options says how to read logs and where the result goes.
type Options struct {
	Covers   snapshot.Period
	Cluster  string
	Progress func(bytes int64)
	Commit   func(*snapshot.Tally) error
}

// Input is one log.
type Input struct {
	Name string
	Size int64
}

// Broken is a record that could not be read.
type Broken struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

// Summary says what was read.
type Summary struct {
	Files, Events, Broken int
	FirstBroken           []Broken
	Period                snapshot.Period
	WritesOnly            bool
	Shapes                []string
	PassedOver            []string
}

// Damaged reports whether more than a trace was broken.
func (s Summary) Damaged() bool { return s.Broken > 1 && s.Broken*1000 > s.Events }

// Find lists the logs that paths name.
func Find(paths []string, stdin io.Reader) ([]Input, error) { return nil, errors.ErrUnsupported }

// ReadAll tallies the inputs.
func ReadAll(ctx context.Context, inputs []Input, options Options) (Summary, error) {
	return Summary{}, errors.ErrUnsupported
}

// Read tallies one log.
func Read(ctx context.Context, name string, r io.Reader, options Options) (Summary, error) {
	return Summary{}, errors.ErrUnsupported
}

// Parse tallies a chunk in memory.
func Parse(data []byte, into *snapshot.Tally) (Summary, error) {
	return Summary{}, errors.ErrUnsupported
}

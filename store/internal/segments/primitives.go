package segments

import (
	"encoding/binary"
	"errors"
	"time"

	"recorder/snapshot"
)

// encoder appends the primitives of a segment.
type encoder []byte

func (e *encoder) number(n uint64) { *e = binary.AppendUvarint(*e, n) }

func (e *encoder) text(s string) {
	e.number(uint64(len(s)))
	*e = append(*e, s...)
}

func (e *encoder) block(content []byte) {
	e.number(uint64(len(content)))
	*e = append(*e, content...)
}

// timeUnit is the nanoseconds in the unit that the two low bits of a stored duration name.
func timeUnit(bits uint64) int64 { return [...]int64{1, 1e3, 1e6, 1e9}[bits&3] }

// packDuration takes the coarsest unit that loses nothing.
func packDuration(d time.Duration) uint64 {
	bits := uint64(3)
	for int64(d)%timeUnit(bits) != 0 {
		bits--
	}
	return uint64(int64(d)/timeUnit(bits))<<2 | bits
}

func unpackDuration(n uint64) time.Duration { return time.Duration(int64(n>>2) * timeUnit(n)) }

func (e *encoder) duration(d time.Duration) { e.number(packDuration(d)) }

// instant writes a day number and the time since its midnight.
func (e *encoder) instant(t time.Time, firstDay int) {
	day := snapshot.DayNumber(t)
	e.number(uint64(day - firstDay))
	e.duration(t.Sub(snapshot.Midnight(day)))
}

// before writes a time that is zero, or not after end.
func (e *encoder) before(t, end time.Time) {
	if t.IsZero() {
		e.number(0)
		return
	}
	e.number(1 + packDuration(end.Sub(t)))
}

// decoder reads the primitives of a segment. Past its end it panics with errMalformed,
// which Decode returns; a check after each number would double the cost of decoding.
type decoder []byte

var errMalformed = errors.New("a segment of calls is malformed")

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(*d)
	if size <= 0 {
		panic(errMalformed)
	}
	*d = (*d)[size:]
	return n
}

// length reads a count of things that each take at least a byte.
func (d *decoder) length() int {
	n := d.number()
	if n > uint64(len(*d)) {
		panic(errMalformed)
	}
	return int(n)
}

func (d *decoder) block() decoder {
	n := d.length()
	block := (*d)[:n]
	*d = (*d)[n:]
	return block
}

func (d *decoder) text() string { return string(d.block()) }

func (d *decoder) duration() time.Duration { return unpackDuration(d.number()) }

func (d *decoder) instant(firstDay int) time.Time {
	return timeAt(firstDay+int(d.number()), d.duration())
}

func timeAt(day int, sinceMidnight time.Duration) time.Time {
	return time.Unix(snapshot.Midnight(day).Unix(), int64(sinceMidnight)).UTC()
}

// unpackBefore takes the number that encoder.before wrote.
func unpackBefore(n uint64, end time.Time) time.Time {
	if n == 0 {
		return time.Time{}
	}
	return end.Add(-unpackDuration(n - 1))
}

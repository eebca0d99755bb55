package store

import (
	"encoding/binary"
	"errors"
	"sync"
	"time"
	"unsafe"

	"recorder/snapshot"
)

// The flags of a row.
const (
	deprecatedFlag = 1 << iota
	moreTouchedFlag
)

// encoder appends the primitives of a segment.
type encoder []byte

func (e *encoder) number(n uint64) { *e = binary.AppendUvarint(*e, n) }

func (e *encoder) text(s string) {
	e.number(uint64(len(s)))
	*e = append(*e, s...)
}

// block moves what inner holds to e, after its length.
func (e *encoder) block(inner *encoder) {
	e.number(uint64(len(*inner)))
	*e, *inner = append(*e, *inner...), (*inner)[:0]
}

// timeUnit is the nanoseconds in the unit that the two low bits of a stored time name.
func timeUnit(bits uint64) int64 { return [...]int64{1, 1e3, 1e6, 1e9}[bits&3] }

// duration takes the coarsest unit that loses nothing.
func (e *encoder) duration(d time.Duration) {
	bits := uint64(3)
	for int64(d)%timeUnit(bits) != 0 {
		bits--
	}
	e.number(uint64(int64(d)/timeUnit(bits))<<2 | bits)
}

// instant writes a day number and the time since its midnight.
func (e *encoder) instant(t time.Time, firstDay int) {
	day := snapshot.DayNumber(t)
	e.number(uint64(day - firstDay))
	e.duration(t.Sub(midnight(day)))
}

func flag(set bool, value uint64) uint64 {
	if set {
		return value
	}
	return 0
}

// encode lays out rows, which are grouped by API, as two compressed streams. Counts are in
// the first and request ids in the second, which most reads never decompress.
func (s segment) encode(rows []*snapshot.Calls) ([]byte, error) {
	buffers := encoders.Get().(*[5]encoder)
	summary, detail, apiSummary, apiDetail, scratch := buffers[0][:0], buffers[1][:0], buffers[2], buffers[3], buffers[4]
	for i, row := range rows {
		apiSummary.text(row.Build.User)
		apiSummary.text(row.Build.UserAgent)
		apiSummary.number(flag(row.Deprecated, deprecatedFlag) | flag(row.MoreTouched, moreTouchedFlag))
		apiSummary.number(uint64(len(row.Days)))
		for j := range row.Days {
			day := &row.Days[j]
			count, estimated := day.Requests.Count()
			apiSummary.instant(day.From, s.First)
			apiSummary.duration(day.To.Sub(day.From))
			apiSummary.number(uint64(day.Verbs))
			apiSummary.number(uint64(day.Outcomes))
			apiSummary.number(count<<1 | flag(estimated, 1))
			if !s.Sealed {
				var err error
				if scratch, err = day.Requests.AppendBinary(scratch); err != nil {
					return nil, err
				}
				apiDetail.block(&scratch)
			}
		}
		apiSummary.number(uint64(len(row.Touched)))
		for _, touch := range row.Touched {
			apiSummary.text(touch.Namespace)
			apiSummary.text(touch.Name)
			apiSummary.number(uint64(touch.Verbs))
			apiSummary.instant(touch.Last, 0)
		}
		if i+1 == len(rows) || rows[i+1].API != row.API {
			summary.text(row.API.Group)
			summary.text(row.API.Version)
			summary.text(row.API.Resource)
			summary.block(&apiSummary)
			detail.block(&apiDetail)
		}
	}
	var payload encoder
	scratch = compress(scratch, summary)
	payload.block(&scratch)
	payload = compress(payload, detail)
	*buffers = [...]encoder{summary, detail, apiSummary, apiDetail, scratch}
	encoders.Put(buffers)
	return payload, nil
}

// encoders saves encode from growing its buffers anew for each day of a log.
var encoders = sync.Pool{New: func() any { return new([5]encoder) }}

// decoder reads the primitives of a segment. It panics with errSegment past its end,
// which Reader.get reports as damage; a check after each number would double its cost.
type decoder []byte

var errSegment = errors.New("a segment of calls is malformed")

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(*d)
	if size <= 0 {
		panic(errSegment)
	}
	*d = (*d)[size:]
	return n
}

// length reads a count of things that each take at least a byte.
func (d *decoder) length() int {
	n := d.number()
	if n > uint64(len(*d)) {
		panic(errSegment)
	}
	return int(n)
}

func (d *decoder) block() decoder {
	n := d.length()
	block := (*d)[:n]
	*d = (*d)[n:]
	return block
}

// text shares the decoder's memory, which is decompressed for it alone and never changes.
func (d *decoder) text() string {
	block := d.block()
	return unsafe.String(unsafe.SliceData(block), len(block))
}

func (d *decoder) nanoseconds() int64 {
	n := d.number()
	return int64(n>>2) * timeUnit(n)
}

func (d *decoder) instant(firstDay int) time.Time {
	day := int64(firstDay) + int64(d.number())
	return time.Unix(day*secondsPerDay, d.nanoseconds()).UTC()
}

// selection says what to decode. The zero selection is every count, and no request ids.
type selection struct {
	since time.Time
	keep  func(snapshot.API) bool
	ids   bool
}

// decode passes each selected row to visit, which must copy what it keeps.
func (s segment) decode(payload decoder, want selection, visit func(*snapshot.Calls)) (err error) {
	var summary, detail decoder
	if summary, err = decompress(nil, payload.block()); err != nil {
		return err
	}
	if want.ids = want.ids && !s.Sealed; want.ids {
		if detail, err = decompress(nil, payload); err != nil {
			return err
		}
	}
	var row snapshot.Calls
	for len(summary) > 0 {
		row.API = snapshot.API{Group: summary.text(), Version: summary.text(), Resource: summary.text()}
		var apiSummary, apiDetail decoder = summary.block(), nil
		if want.ids {
			apiDetail = detail.block()
		}
		if want.keep != nil && !want.keep(row.API) {
			continue
		}
		for len(apiSummary) > 0 {
			if err := s.decodeRow(&row, &apiSummary, &apiDetail, want); err != nil {
				return err
			}
			if len(row.Days) > 0 {
				visit(&row)
			}
		}
	}
	return nil
}

func (s segment) decodeRow(row *snapshot.Calls, summary, detail *decoder, want selection) error {
	row.Build = snapshot.Build{User: summary.text(), UserAgent: summary.text()}
	flags := summary.number()
	row.Deprecated, row.MoreTouched = flags&deprecatedFlag != 0, flags&moreTouchedFlag != 0
	row.Days, row.Touched = row.Days[:0], row.Touched[:0]
	for range summary.length() {
		from := summary.instant(s.First)
		day := snapshot.Day{
			Period:   snapshot.Period{From: from, To: from.Add(time.Duration(summary.nanoseconds()))},
			Verbs:    snapshot.Verbs(summary.number()),
			Outcomes: snapshot.Outcomes(summary.number()),
		}
		count := summary.number()
		day.Requests = snapshot.SealedRequests(count>>1, count&1 != 0)
		if want.ids {
			// A day that was already sealed when it was added has no ids.
			if ids := detail.block(); len(ids) > 0 {
				if err := day.Requests.UnmarshalBinary(ids); err != nil {
					return err
				}
			}
		}
		if !day.To.Before(want.since) {
			row.Days = append(row.Days, day)
		}
	}
	for range summary.length() {
		touch := snapshot.Touch{
			ObjectName: snapshot.ObjectName{Namespace: summary.text(), Name: summary.text()},
			Verbs:      snapshot.Verbs(summary.number()),
			Last:       summary.instant(0),
		}
		if !touch.Last.Before(want.since) {
			row.Touched = append(row.Touched, touch)
		}
	}
	return nil
}

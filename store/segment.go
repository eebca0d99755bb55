package store

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"recorder/snapshot"
	"recorder/store/internal/segments"
)

// segment is the head's note of one record of calls.
type segment struct {
	Number int `json:"number"`
	segments.Layout
	// Condensed is set if a second record has the same rows, with the days of each as one. A long window reads only that.
	Condensed bool `json:"condensed,omitempty"`
	// Slots is set if any of its days has some.
	Slots   bool      `json:"slots,omitempty"`
	Size    int       `json:"size"`
	Written time.Time `json:"written"`
}

const segmentKeyFormat = callsKind + "/%012d/%d/%d/%t"

func (s segment) key() key {
	return key(fmt.Sprintf(segmentKeyFormat, s.Number, s.First, s.Last, s.Sealed))
}

// keys are those of its one or two records.
func (s segment) keys() []key {
	if s.Condensed {
		return []key{s.key(), s.condensedKey()}
	}
	return []key{s.key()}
}

func (s segment) condensedKey() key { return numbered(condensedKind, s.Number) }

func (s segment) overlaps(other segment) bool { return s.First <= other.Last && other.First <= s.Last }

// monthOf returns the number of the first day of a day's month.
func monthOf(day int) int { return day - snapshot.Midnight(day).Day() + 1 }

// daysSince counts the segment's days from a time on.
func (s segment) daysSince(since time.Time) int {
	return max(0, s.Last-max(s.First, snapshot.DayNumber(since))+1)
}

// putSegment stores a tally, unless it is empty.
func (w *Writer) putSegment(tally *snapshot.Tally, sealed bool, written time.Time) error {
	if tally.Len() == 0 {
		return nil
	}
	rows := tally.Rows()
	s, payload, err := newSegment(rows, sealed, written)
	if err != nil {
		return err
	}
	if s.First == s.Last {
		return w.putEncoded(s, payload)
	}
	s.Condensed = true
	short, err := s.Encode(condensedCopies(rows))
	if err != nil {
		return err
	}
	return w.putEncoded(s, payload, short)
}

// putDays stores each day of a tally as an open segment.
func (w *Writer) putDays(tally *snapshot.Tally, written time.Time) error {
	days := byDay(tally.Rows())
	list, payloads := make([]segment, len(days)), make([][]byte, len(days))
	numbers := slices.Sorted(maps.Keys(days))
	err := inParallel(len(days), func(i int) (err error) {
		rows := days[numbers[i]]
		if numbers[i] <= w.head.Format1Through {
			rows = asInFormat1(rows)
		}
		list[i], payloads[i], err = newSegment(cappedDay(rows), false, written)
		return err
	})
	for i := 0; i < len(list) && err == nil; i++ {
		err = w.putEncoded(list[i], payloads[i])
	}
	return err
}

// newSegment encodes one or more rows, which are in order.
func newSegment(rows []*snapshot.Calls, sealed bool, written time.Time) (s segment, payload []byte, err error) {
	var span snapshot.Period
	for _, row := range rows {
		if !wellFormed(row.Days) {
			return s, nil, fmt.Errorf("the calls of %q on %q are not whole days since 1970, in order", row.Build.User, row.API)
		}
		span = span.Join(snapshot.Period{From: row.Days[0].From, To: row.Days[len(row.Days)-1].To})
	}
	s = segment{Written: written.UTC(), First: snapshot.DayNumber(span.From), Last: snapshot.DayNumber(span.To), Sealed: sealed}
	if monthOf(s.First) != monthOf(s.Last) || !sealed && s.First != s.Last {
		return s, nil, fmt.Errorf("the calls from %s to %s do not fit one segment", span.From, span.To)
	}
	s.Slots = slices.ContainsFunc(rows, hasSlots)
	payload, err = s.Encode(rows)
	return s, payload, err
}

func hasSlots(row *snapshot.Calls) bool {
	for i := range row.Days {
		if row.Days[i].Slots != (snapshot.Slots{}) {
			return true
		}
	}
	return false
}

func wellFormed(days []snapshot.Day) bool {
	previous := -1
	for i := range days {
		day, number := &days[i], snapshot.DayNumber(days[i].From)
		if number <= previous || day.From.Unix() < 0 || day.To.Before(day.From) || snapshot.DayNumber(day.To) != number {
			return false
		}
		for _, success := range []time.Time{day.LastSuccess, day.LastWrite} {
			if !success.IsZero() && !day.Holds(snapshot.Period{From: success, To: success}) {
				return false
			}
		}
		previous = number
	}
	return len(days) > 0
}

// putEncoded takes a payload for each of the segment's keys.
func (w *Writer) putEncoded(s segment, payloads ...[]byte) error {
	s.Number, s.Size = w.newNumber(), len(payloads[0])
	w.head.Segments = append(w.head.Segments, s)
	for i, k := range s.keys() {
		if err := w.put(k, payloads[i]); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) removeSegments(list []segment) error {
	for _, s := range list {
		for _, k := range s.keys() {
			if err := w.remove(k); err != nil {
				return err
			}
		}
		w.head.Segments = slices.DeleteFunc(w.head.Segments, func(other segment) bool { return other.Number == s.Number })
	}
	return nil
}

// copySegment takes a segment from another file without decoding it.
func (w *Writer) copySegment(from *Reader, s segment) error {
	var payloads [][]byte
	for _, k := range s.keys() {
		err := from.get(k, func(stored []byte) error {
			payloads = append(payloads, slices.Clone(stored))
			return nil
		})
		if err != nil {
			return err
		}
	}
	return w.putEncoded(s, payloads...)
}

// runs groups segments so that no day is in two groups, oldest first.
func runs(list []segment) [][]segment {
	var groups [][]segment
	last := -1
	for _, s := range slices.SortedStableFunc(slices.Values(list), func(a, b segment) int { return a.First - b.First }) {
		if s.First > last {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], s)
		last = max(last, s.Last)
	}
	return groups
}

func isSealed(s segment) bool { return s.Sealed }

func filter(list []segment, keep func(segment) bool) []segment {
	return slices.DeleteFunc(slices.Clone(list), func(s segment) bool { return !keep(s) })
}

func lastWritten(list []segment) time.Time {
	return slices.MaxFunc(list, func(a, b segment) int { return a.Written.Compare(b.Written) }).Written
}

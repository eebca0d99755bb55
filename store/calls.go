package store

import (
	"slices"
	"time"

	"recorder/snapshot"
	"recorder/store/internal/segments"
)

// Calls returns the days that have a call at or after since, for the APIs that keep
// accepts; a nil keep accepts all. The coverage is always that of the whole history.
//
// The tally is for reading: most of its days are sealed, and know only their counts.
func (r *Reader) Calls(since time.Time, keep func(snapshot.API) bool) (*snapshot.Tally, error) {
	tally, err := r.merged(r.segmentsSince(since), segments.Selection{Since: since, Keep: keep})
	if err != nil {
		return nil, err
	}
	tally.Coverage = r.auditCoverage()
	return tally, nil
}

func (r *Reader) segmentsSince(since time.Time) []segment {
	return filter(r.head.Segments, func(s segment) bool { return s.Last >= snapshot.DayNumber(since) })
}

func (r *Reader) auditCoverage() snapshot.AuditCoverage {
	return r.head.Audit.Since(time.Time{})
}

// merged reads segments into one tally. Reading and compacting both go through it, so compacting changes no answer.
func (r *Reader) merged(list []segment, want segments.Selection) (*snapshot.Tally, error) {
	list = slices.Concat(runs(list)...)
	ahead := daysIn(list, want.Since)

	// Open segments that share a day are merged exactly, by their ids, before they meet a sealed count.
	tally, shared := &snapshot.Tally{}, &snapshot.Tally{}
	for _, s := range list {
		into, wanted, days := tally, want, s.daysSince(want.Since)
		alone := !slices.ContainsFunc(list, func(other segment) bool { return other.Number != s.Number && other.overlaps(s) })
		if !s.Sealed && !alone {
			into, wanted.IDs = shared, true
		}
		err := r.get(s.key(), func(payload []byte) error {
			return s.Decode(payload, wanted, func(row *snapshot.Calls) {
				calls := into.Of(row.Build, row.API)
				if into == tally {
					reserve(calls, row, days, ahead)
				}
				extend(calls, row)
			})
		})
		if err != nil {
			return nil, err
		}
		ahead -= days
	}
	if shared.Len() == 0 {
		return tally, nil
	}
	for _, row := range capped(shared).Rows() {
		extend(tally.Of(row.Build, row.API), row)
	}
	return capped(tally), nil
}

// visit passes on the rows of one run. With condensed, the days of each may come as one.
func (r *Reader) visit(run []segment, want segments.Selection, condensed bool, add func(*snapshot.Calls)) error {
	if len(run) == 1 {
		s, k := run[0], run[0].key()
		if condensed && s.Condensed && !want.Since.After(snapshot.Midnight(s.First)) {
			k = s.condensedKey()
		}
		return r.get(k, func(payload []byte) error { return s.Decode(payload, want, add) })
	}
	merged, err := r.merged(run, want)
	if err != nil {
		return err
	}
	for row := range merged.All() {
		add(row)
	}
	return nil
}

func daysIn(list []segment, since time.Time) (days int) {
	for _, s := range list {
		days += s.daysSince(since)
	}
	return days
}

// reserve makes room for a row that was read from some days, of all those ahead.
// Growing by steps would cost more than decoding, so it expects the build to go on calling as often.
func reserve(calls, row *snapshot.Calls, days, ahead int) {
	if days > 0 && len(calls.Days)+len(row.Days) > max(1, cap(calls.Days)) {
		calls.Days = slices.Grow(calls.Days, len(row.Days)*ahead/days)
	}
}

// extend is Merge, but takes over the requests of days that come after all of its own.
func extend(calls, row *snapshot.Calls) {
	rest := *row
	if n := len(calls.Days); n == 0 || snapshot.DayNumber(calls.Days[n-1].From) < snapshot.DayNumber(row.Days[0].From) {
		calls.Days, rest.Days = append(calls.Days, row.Days...), nil
	}
	calls.Merge(&rest)
}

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
	return r.calls(segments.Selection{Since: since, Keep: keep}, time.Time{})
}

// CondensedCalls is Calls for a long window, in a fraction of the memory. In the months that end before
// dailyFrom, the days of each row come as one. Nothing can be merged into the result.
func (r *Reader) CondensedCalls(since, dailyFrom time.Time) (*snapshot.Tally, error) {
	return r.calls(segments.Selection{Since: since}, dailyFrom)
}

func (r *Reader) calls(want segments.Selection, dailyFrom time.Time) (*snapshot.Tally, error) {
	tally, err := r.condensed(r.segmentsSince(want.Since), want, dailyFrom)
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
	return r.condensed(list, want, time.Time{})
}

func (r *Reader) condensed(list []segment, want segments.Selection, dailyFrom time.Time) (*snapshot.Tally, error) {
	list = slices.Concat(runs(list)...)
	ahead := 0
	for _, s := range list {
		ahead += s.daysSince(want.Since)
	}

	// Open segments that share a day are merged exactly, by their ids, before they meet a sealed count.
	tally, shared := &snapshot.Tally{}, &snapshot.Tally{}
	for _, s := range list {
		into, wanted, days := tally, want, max(1, s.daysSince(want.Since))
		alone := !slices.ContainsFunc(list, func(other segment) bool { return other.Number != s.Number && other.overlaps(s) })
		if !s.Sealed && !alone {
			into, wanted.IDs = shared, true
		}
		summable := s.Sealed && alone && s.Last < snapshot.DayNumber(dailyFrom)
		err := r.get(s.key(), func(payload []byte) error {
			return s.Decode(payload, wanted, func(row *snapshot.Calls) {
				calls := into.Of(row.Build, row.API)
				if summable {
					row.Condense()
				} else if into == tally && len(calls.Days)+len(row.Days) > max(1, cap(calls.Days)) {
					// Growing by steps would cost more than decoding, so expect it to go on calling as often.
					calls.Days = slices.Grow(calls.Days, len(row.Days)*ahead/days)
				}
				extend(calls, row)
			})
		})
		if err != nil {
			return nil, err
		}
		ahead -= s.daysSince(want.Since)
	}
	if shared.Len() == 0 {
		return tally, nil
	}
	for _, row := range capped(shared).Rows() {
		extend(tally.Of(row.Build, row.API), row)
	}
	return capped(tally), nil
}

// extend is Merge, but takes over the requests of days that come after all of its own.
func extend(calls, row *snapshot.Calls) {
	rest := *row
	if n := len(calls.Days); n == 0 || snapshot.DayNumber(calls.Days[n-1].From) < snapshot.DayNumber(row.Days[0].From) {
		calls.Days, rest.Days = append(calls.Days, row.Days...), nil
	}
	calls.Merge(&rest)
}

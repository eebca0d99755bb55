package store

import (
	"slices"
	"time"

	"recorder/snapshot"
)

// Calls returns the days that have a call at or after since, for the APIs that keep
// accepts; a nil keep accepts all. The coverage is always that of the whole history.
//
// The tally is for reading: most of its days are sealed, and know only their counts.
func (r *Reader) Calls(since time.Time, keep func(snapshot.API) bool) (*snapshot.Tally, error) {
	tally, err := r.merged(r.segmentsSince(since), selection{since: since, keep: keep})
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
	audit := r.head.Audit
	return snapshot.AuditCoverage{Logged: slices.Clone(audit.Logged), Reads: slices.Clone(audit.Reads), Damaged: slices.Clone(audit.Damaged)}
}

// merged reads segments into one tally. Reading and compacting both go through it, so compacting changes no answer.
func (r *Reader) merged(segments []segment, want selection) (*snapshot.Tally, error) {
	segments = slices.Concat(runs(segments)...)
	ahead := 0
	for _, s := range segments {
		ahead += s.daysSince(want.since)
	}

	// Open segments that share a day are merged exactly, by their ids, before they meet a sealed count.
	tally, shared := &snapshot.Tally{}, &snapshot.Tally{}
	for _, s := range segments {
		into, wanted, days := tally, want, max(1, s.daysSince(want.since))
		if !s.Sealed && slices.ContainsFunc(segments, func(other segment) bool { return other.Number != s.Number && other.overlaps(s) }) {
			into, wanted.ids = shared, true
		}
		err := r.get(s.key(), func(payload []byte) error {
			return s.decode(payload, wanted, func(row *snapshot.Calls) {
				calls := into.Of(row.Build, row.API)
				if into == tally && len(calls.Days)+len(row.Days) > max(1, cap(calls.Days)) {
					// Growing by steps would cost more than decoding, so expect it to go on calling as often.
					calls.Days = slices.Grow(calls.Days, len(row.Days)*ahead/days)
				}
				extend(calls, row)
			})
		})
		if err != nil {
			return nil, err
		}
		ahead -= s.daysSince(want.since)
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

// maxBuilds bounds the builds that are told apart for one API on one day.
const maxBuilds = 2500

// byDay splits a tally into days, which share its requests. Past maxBuilds, the builds that sort
// last become OtherClients: the same choice in any order of arrival.
func byDay(tally *snapshot.Tally) map[int]*snapshot.Tally {
	type apiDay struct {
		api snapshot.API
		day int
	}
	days, builds := map[int]*snapshot.Tally{}, map[apiDay]int{}
	for _, row := range tally.Rows() {
		touched := make([][]snapshot.Touch, max(1, len(row.Days)))
		for _, touch := range row.Touched {
			i := len(touched) - 1
			for i > 0 && touch.Last.Before(row.Days[i].From) {
				i--
			}
			touched[i] = append(touched[i], touch)
		}
		for i := range row.Days {
			number := snapshot.DayNumber(row.Days[i].From)
			if days[number] == nil {
				days[number] = &snapshot.Tally{}
			}
			part := *row
			part.Days, part.Touched = row.Days[i:i+1:i+1], touched[i]
			if slot := (apiDay{row.API, number}); row.Build != snapshot.OtherClients && builds[slot] < maxBuilds {
				builds[slot]++
				*days[number].Of(row.Build, row.API) = part
			} else {
				days[number].Of(snapshot.OtherClients, row.API).Merge(&part)
			}
		}
	}
	return days
}

// capped applies maxBuilds to a tally that was merged from several segments.
func capped(tally *snapshot.Tally) *snapshot.Tally {
	if tally.Len() <= maxBuilds {
		return tally
	}
	rows, crowded := tally.Rows(), false
	for i := maxBuilds; i < len(rows) && !crowded; i++ {
		crowded = rows[i].API == rows[i-maxBuilds].API
	}
	if !crowded {
		return tally
	}
	result := &snapshot.Tally{}
	for _, day := range byDay(tally) {
		result.Merge(day)
	}
	return result
}

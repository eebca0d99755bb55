package store

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"recorder/snapshot"
	"recorder/store/internal/segments"
)

// CondensedCalls is Calls with only as much detail as a verdict needs, in a fraction of the memory.
// Nothing can be merged into the result.
//
// A row on an API that stays is Summed, unless it is recorder's own or its build may follow discovery.
// Any other row has its days from dailyFrom on, and one entry for all the time before.
func (r *Reader) CondensedCalls(since, dailyFrom time.Time, stays func(snapshot.API) bool) (*snapshot.Tally, error) {
	list := r.segmentsSince(since)
	wide, err := r.wideBuilds(list)
	if err != nil {
		return nil, err
	}
	daily := dailyFrom
	if since.After(daily) {
		daily = since
	}
	tally, ahead := &snapshot.Tally{Coverage: r.auditCoverage()}, daysIn(list, daily)
	for _, run := range runs(list) {
		days := daysIn(run, daily)
		err := r.visit(run, segments.Selection{Since: since}, days == 0, func(row *snapshot.Calls) {
			row.Condense(dailyFrom)
			if stays(row.API) && !wide[row.Build] && row.Build.Client().Agent != snapshot.OwnAgent {
				tally.AddSummed(row).Condense(dailyFrom)
				return
			}
			calls := tally.Of(row.Build, row.API)
			reserve(calls, row, days, ahead)
			extend(calls, row)
			calls.Condense(dailyFrom)
		})
		if err != nil {
			return nil, err
		}
		ahead -= days
	}
	return tally, nil
}

// wideBuilds finds the builds that call on enough APIs to be reading most of a cluster's.
func (r *Reader) wideBuilds(list []segment) (map[snapshot.Build]bool, error) {
	// A sweep takes in at least 25 resources, and may fall into two runs.
	const enough = 10
	wide, apis := map[snapshot.Build]bool{}, map[snapshot.Build]int{}
	for _, run := range runs(list) {
		clear(apis)
		err := r.visit(run, segments.Selection{WithoutTouched: true}, true, func(row *snapshot.Calls) {
			if apis[row.Build]++; apis[row.Build] == enough {
				wide[row.Build] = true
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return wide, nil
}

// condensedCopies leaves the rows as they are.
func condensedCopies(rows []*snapshot.Calls) []*snapshot.Calls {
	copies := make([]*snapshot.Calls, len(rows))
	var days []snapshot.Day
	for i, row := range rows {
		short := *row
		days = append(days[:0], row.Days...)
		short.Days = days
		short.Condense(days[len(days)-1].To.Add(time.Nanosecond))
		short.Days = slices.Clone(short.Days)
		copies[i] = &short
	}
	return copies
}

// checkRun checks each condensed record of a run, whose segments add up to the tally.
func (r *Reader) checkRun(run []segment, tally *snapshot.Tally) (err error) {
	for _, s := range run {
		if !s.Condensed {
			continue
		}
		if len(run) > 1 {
			if tally, err = r.merged([]segment{s}, segments.Selection{}); err != nil {
				return err
			}
		}
		if err := r.checkCondensed(s, tally); err != nil {
			return err
		}
	}
	return nil
}

// checkCondensed makes sure that a segment's second record agrees with the days in its first.
func (r *Reader) checkCondensed(s segment, days *snapshot.Tally) error {
	want, err := s.Encode(condensedCopies(days.Rows()))
	if err != nil {
		return err
	}
	return r.get(s.condensedKey(), func(payload []byte) error {
		var stored snapshot.Tally
		keep := func(row *snapshot.Calls) { stored.Of(row.Build, row.API).Merge(row) }
		if err := s.Decode(payload, segments.Selection{}, keep); err != nil {
			return err
		}
		// Another release may compress the same rows to other bytes.
		got, err := s.Encode(stored.Rows())
		if err == nil && !bytes.Equal(got, want) {
			return errors.New("its rows are not the sums of their days")
		}
		return err
	})
}

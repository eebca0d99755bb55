package store

import (
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"recorder/snapshot"
	"recorder/store/internal/segments"
)

// Totals is Calls with the days of each row summed into one, and without the objects touched, which is several
// times cheaper. Nothing can be merged into the result. keep is also told the end of the days in question.
func (r *Reader) Totals(since time.Time, keep func(api snapshot.API, until time.Time) bool) (*snapshot.Tally, error) {
	// No day is in two runs, so each run can be summed on its own.
	all := runs(r.segmentsSince(since))
	parts := make([]snapshot.Tally, max(1, workersFor(len(all))))
	queue := make(chan []segment, len(all))
	for _, run := range all {
		queue <- run
	}
	close(queue)
	var work errgroup.Group
	for i := range parts {
		work.Go(func() error {
			for run := range queue {
				want := segments.Selection{Since: since, WithoutTouched: true}
				if keep != nil {
					until := snapshot.Midnight(slices.MaxFunc(run, func(a, b segment) int { return a.Last - b.Last }).Last + 1)
					want.Keep = func(api snapshot.API) bool { return keep(api, until) }
				}
				if err := r.sum(run, want, &parts[i]); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := work.Wait(); err != nil {
		return nil, err
	}
	totals := &parts[0]
	for i := range parts[1:] {
		for row := range parts[i+1].All() {
			addUp(totals, row)
		}
	}
	totals.Coverage = r.auditCoverage()
	return totals, nil
}

func (r *Reader) sum(run []segment, want segments.Selection, into *snapshot.Tally) error {
	if len(run) == 1 {
		want.Summed = true
		return r.get(run[0].key(), func(payload []byte) error {
			return run[0].Decode(payload, want, func(row *snapshot.Calls) { addUp(into, row) })
		})
	}
	merged, err := r.merged(run, want)
	if err != nil {
		return err
	}
	for row := range merged.All() {
		addUp(into, row)
	}
	return nil
}

// addUp adds days that the tally does not hold yet to the one day of their row.
func addUp(tally *snapshot.Tally, row *snapshot.Calls) {
	calls := tally.Of(row.Build, row.API)
	total := row.Total(time.Time{}).Plus(calls.Total(time.Time{}))
	calls.Deprecated = calls.Deprecated || row.Deprecated
	calls.Days = append(calls.Days[:0], total.AsDay())
}

// checkTotals makes sure that a segment's totals are the sums of its days.
func (r *Reader) checkTotals(s segment) error {
	if !s.Totals {
		return nil
	}
	type sum struct {
		snapshot.Build
		snapshot.API
		snapshot.Total
		deprecated bool
	}
	return r.get(s.key(), func(payload []byte) error {
		var sums [2][]sum
		for i, summed := range []bool{false, true} {
			err := s.Decode(payload, segments.Selection{Summed: summed, WithoutTouched: true}, func(row *snapshot.Calls) {
				sums[i] = append(sums[i], sum{row.Build, row.API, row.Total(time.Time{}), row.Deprecated})
			})
			if err != nil {
				return err
			}
		}
		if !slices.Equal(sums[0], sums[1]) {
			return errors.New("its totals are not the sums of its days")
		}
		return nil
	})
}

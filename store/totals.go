package store

import (
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"recorder/snapshot"
	"recorder/store/internal/segments"
)

// Rows chooses rows of calls. A nil function accepts all.
type Rows struct {
	API   func(snapshot.API) bool
	Build func(snapshot.Build) bool
}

// Totals is Calls with the days of each row summed into one, and without the objects touched, which is several
// times cheaper, and most so from the start of a month. No more calls can be merged into a row of the result.
func (r *Reader) Totals(since time.Time, keep Rows) (*snapshot.Tally, error) {
	want := segments.Selection{Since: since, Keep: keep.API, WithoutTouched: true}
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
			add := func(row *snapshot.Calls) {
				if keep.Build == nil || keep.Build(row.Build) {
					addUp(&parts[i], row)
				}
			}
			for run := range queue {
				if err := r.sum(run, want, add); err != nil {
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

func (r *Reader) sum(run []segment, want segments.Selection, add func(*snapshot.Calls)) error {
	if len(run) == 1 {
		want.Summed = true
		return r.get(run[0].key(), func(payload []byte) error { return run[0].Decode(payload, want, add) })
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

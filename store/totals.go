package store

import (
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
					parts[i].Of(row.Build, row.API).AddUp(row)
				}
			}
			for run := range queue {
				if err := r.visit(run, want, true, add); err != nil {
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
			totals.Of(row.Build, row.API).AddUp(row)
		}
	}
	totals.Coverage = r.auditCoverage()
	return totals, nil
}

package store

import (
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"recorder/snapshot"
)

// Totals is Calls with the days of each row summed into one, which is several times cheaper.
// Nothing can be merged into the result.
func (r *Reader) Totals(since time.Time) (*snapshot.Tally, error) {
	return r.totals(selection{since: since}, nil)
}

// Callers is Totals without the objects touched. keep, if set, chooses APIs, and is told the end of the days in question.
func (r *Reader) Callers(since time.Time, keep func(api snapshot.API, until time.Time) bool) (*snapshot.Tally, error) {
	return r.totals(selection{since: since, untouched: true}, keep)
}

func (r *Reader) totals(want selection, keep func(api snapshot.API, until time.Time) bool) (*snapshot.Tally, error) {
	// No day is in two runs, so each run can be summed on its own.
	all := runs(r.segmentsSince(want.since))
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
				want := want
				if keep != nil {
					until := midnight(slices.MaxFunc(run, func(a, b segment) int { return a.Last - b.Last }).Last + 1)
					want.keep = func(api snapshot.API) bool { return keep(api, until) }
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

func (r *Reader) sum(run []segment, want selection, into *snapshot.Tally) error {
	if len(run) == 1 {
		want.summed = true
		return r.get(run[0].key(), func(payload []byte) error {
			return run[0].decode(payload, want, func(row *snapshot.Calls) { addUp(into, row) })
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
	rest := *row
	rest.Days = nil
	calls.Merge(&rest)
	calls.Days = append(calls.Days[:0], dayOf(total))
}

// dayOf makes one entry stand for many days.
func dayOf(total snapshot.Total) snapshot.Day {
	return snapshot.Day{Period: total.Period, Verbs: total.Verbs, Outcomes: total.Outcomes, Requests: snapshot.SealedRequests(total.Requests, total.Estimated)}
}

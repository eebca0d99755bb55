package store_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"recorder/snapshot"
	"recorder/store"
	"recorder/store/storetest"
)

func TestTotalsAreTheSumsOfTheDays(t *testing.T) {
	path, now := filepath.Join(t.TempDir(), "history.db"), epoch.Add(60300*time.Minute)
	must(t, storetest.Simulate(path, storetest.Options{Now: now, Days: 70, CRDs: 10, Clients: 40, Objects: 40, SchemaFields: 5}))
	// Overlapping batches put some days in several segments, both sealed and open.
	for _, tally := range []*snapshot.Tally{minutes(0, 1000), minutes(500, 2000), minutes(60000, 60200), minutes(60100, 60300)} {
		must(t, store.Update(background, path, func(w *store.Writer) error { return w.AddTally(tally, now) }))
	}
	wantTotals(t, path, time.Time{}, now.AddDate(0, 0, -30), now.Add(-time.Hour))
}

func TestASealedSegmentNeedsNoTotals(t *testing.T) {
	wantTotals(t, writeFile(t, got(os.ReadFile("testdata/format1.db"))), time.Time{})
}

func wantTotals(t *testing.T, path string, starts ...time.Time) {
	t.Helper()
	type summary struct {
		Row   snapshot.Calls
		Total snapshot.Total
	}
	summarize := func(tally *snapshot.Tally) (all []summary) {
		for _, row := range tally.Rows() {
			all = append(all, summary{snapshot.Calls{Build: row.Build, API: row.API, Deprecated: row.Deprecated}, row.Total(time.Time{})})
		}
		return all
	}
	preGA := func(api snapshot.API) bool { return !snapshot.IsGA(api.Version) }
	must(t, store.View(background, path, func(r *store.Reader) error {
		for _, since := range starts {
			days, totals := got(r.Calls(since, nil)), got(r.Totals(since, store.Rows{}))
			if d := cmp.Diff(summarize(days), summarize(totals)) + cmp.Diff(days.Coverage, totals.Coverage); d != "" || days.Len() == 0 {
				t.Errorf("%d rows since %s: %s", days.Len(), since, d)
			}
			kept := got(r.Totals(since, store.Rows{API: preGA}))
			if d := cmp.Diff(summarize(got(r.Calls(since, preGA))), summarize(kept)); d != "" {
				t.Errorf("pre-GA since %s: %s", since, d)
			}
			one := days.Rows()[0].Build
			want := slices.DeleteFunc(summarize(days), func(s summary) bool { return s.Row.Build != one })
			kept = got(r.Totals(since, store.Rows{Build: func(build snapshot.Build) bool { return build == one }}))
			if d := cmp.Diff(want, summarize(kept)); d != "" {
				t.Errorf("%v since %s: %s", one, since, d)
			}
		}
		return nil
	}))
}

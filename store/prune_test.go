package store_test

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"recorder/snapshot"
	"recorder/store"
	"recorder/store/storetest"
)

func TestPruneKeepsLaterAnswersAndSavedHeadsAndReturnsTheSpace(t *testing.T) {
	path := newPath(t)
	must(t, storetest.Simulate(path, storetest.Options{Now: epoch, Days: 60, CRDs: 10, Clients: 20, Objects: 40, SchemaFields: 60}))
	whole := verify(t, path)
	for _, days := range []int{45, 20, 1, -1} {
		options := store.PruneOptions{Before: epoch.AddDate(0, 0, -days).Add(time.Hour), DryRun: true}
		want, file, before := got(answers(path, options.Before)), got(os.ReadFile(path)), verify(t, path)
		planned := got(store.Prune(t.Context(), path, options))
		same(t, "file after a dry run", string(file), string(got(os.ReadFile(path))))

		options.DryRun = false
		pruned := got(store.Prune(t.Context(), path, options))
		same(t, "answers", want, got(answers(path, options.Before)))
		after := got(store.Verify(t.Context(), path, whole.Head))
		same(t, "counts", store.Pruned{
			Observations: before.Observations - after.Observations,
			Events:       after.PrunedEvents - before.PrunedEvents,
			Schemas:      before.Schemas - after.Schemas,
			CallDays:     before.CallDays - after.CallDays,
			BytesBefore:  before.Bytes,
			BytesAfter:   after.Bytes,
		}, pruned)
		pruned.BytesAfter = 0
		same(t, "dry run", pruned, planned)
	}
	left := verify(t, path)
	same(t, "observations and days left", []int{1, 0}, []int{left.Observations, left.CallDays})
	if left.Bytes > whole.Bytes/2 {
		t.Errorf("the file went from %d bytes to %d", whole.Bytes, left.Bytes)
	}
	same(t, "number of the newest", whole.Observations, timelineOf(path).Newest().Number)
}

func TestPruneKeepsWhatTellsAFlipFromAnUpgrade(t *testing.T) {
	minors := []snapshot.Minor{29, 30, 31, 30, 30, 31, 31}
	for cut, wantFirst := range []int{1, 2, 3, 3, 3, 6, 7} {
		path := newPath(t)
		for i, minor := range minors {
			got(record(path, observed(epoch.Add(time.Duration(i)*time.Hour), minor, fmt.Sprint(i))))
		}
		settled := func() []snapshot.Moment { return timelineOf(path).Settled(6*time.Hour, epoch.Add(day)) }
		want := slices.DeleteFunc(settled(), func(m snapshot.Moment) bool { return m.Number < wantFirst })
		got(store.Prune(t.Context(), path, store.PruneOptions{Before: epoch.Add(time.Duration(cut)*time.Hour + time.Minute)}))
		same(t, fmt.Sprintf("moments after a cut in hour %d", cut), want, settled())
	}
}

func TestRetentionDropsOnlyCallsAndTheirCoverage(t *testing.T) {
	path, cut := smallHistory(t), epoch.Add(-5*day)
	before, want := verify(t, path), got(answers(path, cut))
	pruned := got(store.Prune(t.Context(), path, store.PruneOptions{Before: cut, CallsOnly: true}))
	same(t, "days dropped", 10, pruned.CallDays)
	same(t, "answers", want, got(answers(path, cut)))
	before.CallDays -= 10
	same(t, "contents", before.Contents, verify(t, path).Contents)
	same(t, "start of coverage", cut.Truncate(day), callsOf(path, time.Time{}).Coverage.Logged.Span().From)
}

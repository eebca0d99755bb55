package daemon

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rs/zerolog"

	"recorder/cmd/recorder/internal/app"
	"recorder/snapshot"
	"recorder/snapshot/usage/audit/audittest"
	"recorder/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if d := cmp.Diff(want, got); d != "" {
		t.Errorf("%s (-want +got):\n%s", what, d)
	}
}

// testDaemon has a real history, and none of its tasks running.
func testDaemon(t *testing.T) *daemon {
	history := app.History{Path: filepath.Join(t.TempDir(), "history.db"), Window: 30 * 24 * time.Hour, Now: time.Now}
	return newDaemon(Config{History: history, Log: zerolog.Nop()}, "", func(err error) { t.Errorf("aborted: %v", err) })
}

// commitInBackground runs the committer for the length of the test.
func commitInBackground(t *testing.T, d *daemon) {
	done := make(chan error)
	go func() { done <- d.commits.runUntil(func() { <-t.Context().Done() }) }()
	t.Cleanup(func() { must(t, <-done) })
}

// storedTally commits what is pending, and returns all that the history holds.
func storedTally(t *testing.T, d *daemon) (tally *snapshot.Tally) {
	t.Helper()
	must(t, d.commits.flush(t.Context()))
	must(t, store.Update(t.Context(), d.History.Path, func(w *store.Writer) (err error) {
		tally, err = w.Calls(time.Time{}, nil)
		return err
	}))
	return tally
}

// stored returns the requests of each user, and the coverage.
func stored(t *testing.T, d *daemon) (map[string]uint64, snapshot.AuditCoverage) {
	t.Helper()
	requests, tally := map[string]uint64{}, storedTally(t, d)
	for row := range tally.All() {
		requests[row.Build.User] += row.Total(time.Time{}).Requests
	}
	return requests, tally.Coverage
}

// callBy is one list request, in any shape.
func callBy(t *testing.T, shape audittest.Shape, user string, at time.Time) []byte {
	return audittest.Text(t, shape, audittest.ListBy(user, at))
}

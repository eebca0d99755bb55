package follow

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"recorder/snapshot"
	"recorder/snapshot/usage/audit"
	"recorder/snapshot/usage/audit/audittest"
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

// memory is a sink that, like a daemon, holds batches for a while before they are safe.
type memory struct {
	pending, stored snapshot.Tally
	broken          int
	// refusal, if set, is the answer to every batch.
	refusal error
}

func (m *memory) Keep(_ context.Context, tally *snapshot.Tally) error {
	if m.refusal == nil {
		m.pending.Merge(tally)
	}
	return m.refusal
}

func (m *memory) Count(_ context.Context, read audit.Summary) error {
	m.broken += read.Broken
	return nil
}

// saw checks that there is one call by each of the users, and no other.
func (m *memory) saw(t *testing.T, users ...string) snapshot.AuditCoverage {
	t.Helper()
	m.stored.Merge(&m.pending)
	m.pending = snapshot.Tally{}
	want, got := map[string]uint64{}, map[string]uint64{}
	for _, user := range users {
		want[user] = 1
	}
	for row := range m.stored.All() {
		got[row.Build.User] += row.Total(time.Time{}).Requests
	}
	same(t, "requests", want, got)
	return m.stored.Coverage
}

// followed is some files whose passes and clock the test drives.
type followed struct {
	*Files
	memory
	t        *testing.T
	dir, log string
	now      time.Time
}

// follow follows a name in a new folder, or with "" the folder.
func follow(t *testing.T, name string) *followed {
	dir := t.TempDir()
	f := &followed{t: t, dir: dir, log: filepath.Join(dir, "audit.log"), now: time.Now().UTC().Truncate(time.Second)}
	f.start(filepath.Join(dir, name))
	t.Cleanup(func() { f.Close() })
	return f
}

func (f *followed) start(paths ...string) {
	f.Files = NewFiles(audit.NewIntake(audit.Options{Now: func() time.Time { return f.now }}), &f.memory, paths)
}

func (f *followed) restart() {
	f.Close()
	f.start(f.paths...)
}

func (f *followed) line(user string) []byte { return callBy(f.t, audittest.Plain, user, f.now) }

func (f *followed) passAfter(pause time.Duration) {
	f.t.Helper()
	f.now = f.now.Add(pause)
	must(f.t, f.Pass(f.t.Context(), f.now))
}

func (f *followed) step() {
	f.t.Helper()
	f.passAfter(Interval)
}

func (f *followed) saw(users ...string) snapshot.AuditCoverage {
	f.t.Helper()
	return f.memory.saw(f.t, users...)
}

func callBy(t *testing.T, shape audittest.Shape, user string, at time.Time) []byte {
	return audittest.Text(t, shape, audittest.ListBy(user, at))
}

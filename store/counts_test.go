package store_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"recorder/snapshot"
	"recorder/store"
	"recorder/store/storetest"
)

var countedFrom = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// sampledHistory gives a history of some days of samples, and the same counts in memory.
func sampledHistory(t *testing.T, days int) (path string, want *snapshot.Counts) {
	t.Helper()
	path, want = filepath.Join(t.TempDir(), "h.db"), &snapshot.Counts{}
	servers := storetest.NewServers(1, 6, countedFrom)
	err := store.Update(t.Context(), path, func(w *store.Writer) error {
		for at := countedFrom.Add(time.Hour); at.Before(countedFrom.AddDate(0, 0, days)); at = at.Add(7 * time.Hour) {
			if at.Hour() == 12 {
				servers.Restart(at.Add(-time.Minute))
			}
			round := servers.Round(at)
			want.Add(round)
			if err := w.AddRound(round); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return path, want
}

func countsIn(t *testing.T, path string) (counts *snapshot.Counts) {
	t.Helper()
	if _, err := store.Verify(t.Context(), path, ""); err != nil {
		t.Fatal(err)
	}
	if err := store.View(t.Context(), path, func(r *store.Reader) (err error) {
		counts, err = r.Counts(time.Time{})
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return counts
}

func sameCounts(t *testing.T, want, got *snapshot.Counts, since time.Time) {
	t.Helper()
	delta := cmp.Diff(want.ByAPI(since), got.ByAPI(since)) +
		cmp.Diff(want.Coverage.Watched().Since(since), got.Coverage.Watched().Since(since))
	if delta != "" || len(got.ByAPI(since)) == 0 {
		t.Errorf("the counts differ or are empty (-want +got):\n%s", delta)
	}
}

func TestCountsComeBackWholeAndThroughAnExport(t *testing.T) {
	path, want := sampledHistory(t, 10)
	sameCounts(t, want, countsIn(t, path), time.Time{})

	var export bytes.Buffer
	if _, err := store.Export(t.Context(), path, &export, false); err != nil {
		t.Fatal(err)
	}
	if err := store.Import(t.Context(), path+".copy", &export); err != nil {
		t.Fatal(err)
	}
	sameCounts(t, want, countsIn(t, path+".copy"), time.Time{})
}

func TestPrunedCountsClaimNoPrunedTime(t *testing.T) {
	for _, inPlace := range []bool{true, false} {
		path, want := sampledHistory(t, 10)
		before := countedFrom.AddDate(0, 0, 6)
		if _, err := store.Prune(t.Context(), path, store.PruneOptions{Before: before, CallsOnly: inPlace}); err != nil {
			t.Fatal(err)
		}
		got := countsIn(t, path)
		if sameCounts(t, want, got, before); !got.Coverage.Watched().Span().From.Equal(before) || len(got.Dated()) >= len(want.Dated()) {
			t.Errorf("%d of %d days are left, covering %v", len(got.Dated()), len(want.Dated()), got.Coverage.Watched())
		}
	}
}

func TestOldCountedDaysLoseOnlyTheirSlots(t *testing.T) {
	path, want := sampledHistory(t, 64)
	for _, day := range want.Dated() {
		if day.To.Before(countedFrom.AddDate(0, 0, 3)) {
			day.Slots = snapshot.Slots{}
		}
	}
	sameCounts(t, want, countsIn(t, path), time.Time{})
}

func TestSalvagedCountsClaimNoTimeThatLostCalls(t *testing.T) {
	path, _ := sampledHistory(t, 10)
	// A rewrite leaves no stale copy of a page behind.
	if _, err := store.Prune(t.Context(), path, store.PruneOptions{Before: countedFrom}); err != nil {
		t.Fatal(err)
	}
	file, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	const firstDay = "counts/000000000001\xf7REC"
	file[bytes.Index(file, []byte(firstDay))+len(firstDay)+20] ^= 0xff
	if err := os.WriteFile(path, file, 0o600); err != nil {
		t.Fatal(err)
	}
	var export bytes.Buffer
	if exported, err := store.Export(t.Context(), path, &export, true); err != nil || len(exported.Lost) != 1 {
		t.Fatalf("it lost %q, with error %v", exported.Lost, err)
	}
	if err := store.Import(t.Context(), path+".copy", &export); err != nil {
		t.Fatal(err)
	}
	if got := countsIn(t, path+".copy"); len(got.Dated()) == 0 || got.Coverage.Watched().Duration() > 0 {
		t.Errorf("%d days are left, covering %v", len(got.Dated()), got.Coverage.Watched())
	}
}

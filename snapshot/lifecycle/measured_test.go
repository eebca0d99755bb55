//go:build lab

package lifecycle_test

import (
	"encoding/csv"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

// row is one API that a real server served with everything switched on.
type row struct {
	API                  snapshot.API
	kind                 string
	byDefault, preferred bool
}

// measured returns the rows of each release, and the releases in order.
func measured(t *testing.T) (map[snapshot.Minor][]row, []snapshot.Minor) {
	t.Helper()
	file, err := os.Open(filepath.Join(os.Getenv("RECORDER_LAB"), "truth", "served.tsv"))
	if err != nil {
		t.Fatalf("%v; set RECORDER_LAB to the lab's folder", err)
	}
	defer file.Close()
	reader := csv.NewReader(file)
	reader.Comma = '\t'
	records, err := reader.ReadAll()
	if err != nil || len(records) < 2 {
		t.Fatalf("read %d lines: %v", len(records), err)
	}
	rows := map[snapshot.Minor][]row{}
	for _, r := range records[1:] {
		release, err := snapshot.ParseMinor(r[0])
		if err != nil {
			t.Fatal(err)
		}
		rows[release] = append(rows[release], row{api(r[1], r[2], r[3]), r[4], r[5] == "1", r[6] == "1"})
	}
	return rows, slices.Sorted(maps.Keys(rows))
}

func TestTheTableEqualsWhatEachReleaseServed(t *testing.T) {
	rows, releases := measured(t)
	for _, release := range releases {
		want, got := map[snapshot.API]row{}, map[snapshot.API]row{}
		for _, r := range rows[release] {
			want[r.API] = row{kind: r.kind, byDefault: r.byDefault}
		}
		for entry := range lifecycle.All() {
			if entry.ServedAt(release) {
				got[entry.API] = row{kind: entry.Kind, byDefault: entry.ByDefault}
			}
		}
		if diff := cmp.Diff(want, got, cmp.AllowUnexported(row{})); diff != "" {
			t.Errorf("%s (-measured +table):\n%s", release, diff)
		}
	}
}

func TestEachKindThatStopsIsServedUntilThen(t *testing.T) {
	rows, releases := measured(t)
	stopped := 0
	for i, next := range releases[1:] {
		last := releases[i]
		for _, r := range rows[last] {
			if slices.ContainsFunc(rows[next], func(other row) bool { return other.API == r.API }) {
				continue
			}
			stopped++
			entry, _ := lifecycle.OfType(snapshot.Type{APIVersion: r.API.GroupVersion(), Kind: r.kind})
			if entry.API != r.API || !entry.ServedAt(last) || entry.ServedAt(next) {
				t.Errorf("%s was served at %s and not at %s, but the table has %#v", r.API, last, next, entry)
			}
		}
	}
	if stopped != 71 {
		t.Errorf("%d kinds stopped being served, want 71", stopped)
	}
}

func TestProjectForetellsEachDefaultSurface(t *testing.T) {
	rows, releases := measured(t)
	byDefault := func(release snapshot.Minor) snapshot.Surface {
		var apis []snapshot.API
		for _, preferred := range []bool{true, false} {
			for _, r := range rows[release] {
				if r.byDefault && r.preferred == preferred {
					apis = append(apis, r.API)
				}
			}
		}
		return surfaceOf(release, apis...)
	}
	preferred := func(surface snapshot.Surface) map[string]string {
		versions := map[string]string{}
		for name, group := range surface.Groups {
			versions[name] = group.Preferred()
		}
		return versions
	}
	for _, from := range releases {
		for _, to := range releases {
			want, got := byDefault(to), lifecycle.Project(byDefault(from), to)
			if diff := cmp.Diff(served(want), served(got)) + cmp.Diff(preferred(want), preferred(got)); diff != "" {
				t.Errorf("%s to %s (-measured +projected):\n%s", from, to, diff)
			}
		}
	}
}

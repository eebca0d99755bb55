package store_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"recorder/snapshot"
	"recorder/store"
	"recorder/store/storetest"
)

var (
	full   = flag.Bool("full", false, "run the trials of kills, damage and growth at their full size")
	update = flag.Bool("update", false, "write the fixture of the current format anew; only until that format is released")
	seed   = flag.Uint64("seed", 1, "seed of the random trials")
)

const day = 24 * time.Hour

var (
	background = context.Background()
	epoch      = time.Date(2026, time.March, 10, 12, 0, 0, 0, time.UTC)
	prod       = snapshot.Cluster{UID: "uid-prod", Name: "prod", Server: "https://prod.example.com"}
	widgets    = snapshot.ResourceID{Group: "example.com", Name: "widgets"}
)

// trials picks between the quick and the full number.
func trials(quick, whole int) int {
	if *full {
		return whole
	}
	return quick
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(*seed, 0)) }

// check runs a property from the seed, unless rapid's own flags say otherwise.
func check(t *testing.T, property func(*rapid.T)) {
	settings := map[string]string{"rapid.seed": fmt.Sprint(*seed), "rapid.checks": fmt.Sprint(trials(15, 300)), "rapid.nofailfile": "true"}
	for name, value := range settings {
		if setting := flag.Lookup(name); setting.Value.String() == setting.DefValue {
			must(t, setting.Value.Set(value))
		}
	}
	rapid.Check(t, property)
}

// failer is a *testing.T, *testing.B or *rapid.T.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// got unwraps the result of a call that has no reason to fail.
func got[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func same[T any](t failer, what string, want, have T) {
	t.Helper()
	if diff := cmp.Diff(want, have); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func refused(t failer, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Fatalf("got error %v, want one that says %q", err, word)
		}
	}
}

func newPath(t testing.TB) string { return filepath.Join(t.TempDir(), "history.db") }

func writeFile(t testing.TB, content []byte) string {
	path := newPath(t)
	must(t, os.WriteFile(path, content, 0o600))
	return path
}

func size(path string) int64 { return got(os.Stat(path)).Size() }

func listFolder(path string) []string {
	var names []string
	for _, entry := range got(os.ReadDir(filepath.Dir(path))) {
		names = append(names, entry.Name())
	}
	return names
}

// observed is prod at a minor release, serving one CRD whose schema has the given title.
func observed(at time.Time, minor snapshot.Minor, title string) snapshot.Observation {
	schema := fmt.Appendf(nil, `{"title": %q}`, title)
	surface := snapshot.NewSurface()
	surface.Release = snapshot.Release{Minor: minor, Version: fmt.Sprintf("v%s.0", minor)}
	surface.Install(&snapshot.Resource{
		ResourceID: widgets,
		Kind:       "Widget",
		Versions:   []snapshot.Version{{Name: "v1", Served: true, Schema: snapshot.DigestOf(schema)}},
		CRD:        &snapshot.CRD{ResourceVersion: title},
	})
	return snapshot.Observation{Cluster: prod, Time: at, Surface: surface, Schemas: snapshot.Schemas{snapshot.DigestOf(schema): schema}}
}

// record appends an observation after whichever is the newest.
func record(path string, obs snapshot.Observation) (appended bool, err error) {
	err = store.Update(background, path, func(w *store.Writer) error {
		timeline, err := w.Timeline()
		if err == nil {
			_, appended, err = w.Append(obs, timeline.Newest().Number)
		}
		return err
	})
	return appended, err
}

func addTally(t failer, path string, tally *snapshot.Tally, now time.Time) {
	t.Helper()
	must(t, store.Update(background, path, func(w *store.Writer) error { return w.AddTally(tally, now) }))
}

func view[T any](path string, read func(*store.Reader) (T, error)) (result T, err error) {
	err = store.View(background, path, func(r *store.Reader) (err error) {
		result, err = read(r)
		return err
	})
	return result, err
}

func timelineOf(path string) snapshot.Timeline { return got(view(path, (*store.Reader).Timeline)) }

func callsOf(path string, since time.Time) *snapshot.Tally {
	return got(view(path, func(r *store.Reader) (*snapshot.Tally, error) { return r.Calls(since, nil) }))
}

func verify(t failer, path string) store.Verified {
	t.Helper()
	verified, err := store.Verify(background, path, "")
	must(t, err)
	return verified
}

// smallHistory has a little of everything: several months, open and sealed days, and pages on two levels.
func smallHistory(t testing.TB) string {
	path := newPath(t)
	options := storetest.Options{Seed: *seed, Now: epoch, Days: 16, CRDs: 4, Clients: 6, Objects: 100, SchemaFields: 20}
	must(t, storetest.Simulate(path, options))
	must(t, store.Update(t.Context(), path, func(w *store.Writer) error {
		must(t, w.AddGap(snapshot.Period{From: epoch.Add(-2 * time.Hour), To: epoch.Add(-time.Hour)}))
		return w.SetNotified(store.Notified{Through: 2, Blockers: []string{"b1"}})
	}))
	return path
}

func describeCalls(tally *snapshot.Tally) []string {
	var lines []string
	for _, row := range tally.Rows() {
		name := fmt.Sprintf("%q %q %s", row.Build.User, row.Build.UserAgent, row.API)
		lines = append(lines, fmt.Sprintf("%s deprecated=%t more=%t", name, row.Deprecated, row.MoreTouched))
		for _, d := range row.Days {
			count, estimated := d.Requests.Count()
			lines = append(lines, fmt.Sprintf("%s %s..%s %v outcomes=%d requests=%d estimated=%t",
				name, d.From.Format(time.RFC3339Nano), d.To.Format(time.RFC3339Nano), d.Verbs.Names(), d.Outcomes, count, estimated))
			if d.Slots != (snapshot.Slots{}) || d.Successes != (snapshot.Successes{}) {
				lines = append(lines, fmt.Sprintf("%s slots=%x %s", name, d.Slots, asJSON(d.Successes)))
			}
		}
		for _, listed := range row.Listed {
			if listed.Namespace != "" { // format 1 had none, and is taken to have listed all
				lines = append(lines, fmt.Sprintf("%s listed %s", name, asJSON(listed)))
			}
		}
		for _, touch := range row.Touched {
			lines = append(lines, fmt.Sprintf("%s touched %s %v %s",
				name, touch.ObjectName, touch.Verbs.Names(), touch.Last.Format(time.RFC3339Nano)))
		}
	}
	return lines
}

func asJSON[T any](value T) string { return string(got(json.Marshal(value))) }

// answers asks a history everything about a time and later, and gives one line for each fact.
func answers(path string, since time.Time) ([]string, error) {
	return view(path, func(r *store.Reader) ([]string, error) {
		timeline, err := r.Timeline()
		if err != nil {
			return nil, err
		}
		lines := []string{asJSON(r.Cluster()), asJSON(timeline.LastSeen), asJSON(timeline.Gaps.Since(since)), asJSON(got(r.Notified()))}
		for i, moment := range timeline.Moments {
			if i+1 < len(timeline.Moments) && timeline.Moments[i+1].Time.Before(since) {
				continue
			}
			described, err := describeMoment(r, moment)
			if err != nil {
				return nil, err
			}
			lines = append(lines, described...)
		}
		tally, err := r.Calls(since, nil)
		if err != nil {
			return nil, err
		}
		for _, periods := range []snapshot.Periods{tally.Coverage.Logged, tally.Coverage.Reads, tally.Coverage.Damaged} {
			lines = append(lines, asJSON(periods.Since(since)))
		}
		records, err := r.Records()
		return append(append(lines, describeCalls(tally)...), asJSON(records)), err
	})
}

func describeMoment(r *store.Reader, moment snapshot.Moment) ([]string, error) {
	surface, err := r.Surface(moment.Number)
	if err != nil {
		return nil, err
	}
	lines := []string{asJSON(moment), asJSON(surface.Release), asJSON(surface.Groups)}
	for _, resource := range surface.Sorted() {
		lines = append(lines, asJSON(resource))
		for _, version := range resource.Versions {
			if version.Schema == "" {
				continue
			}
			schema, err := r.Schema(version.Schema)
			if err != nil {
				return nil, err
			}
			lines = append(lines, string(schema))
		}
	}
	return lines, nil
}

func allAnswers(path string) []string { return got(answers(path, time.Time{})) }

package app

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"recorder/diff/readiness"
	"recorder/snapshot"
	"recorder/store"
)

// pageHistory is a history whose clock stands at noon on the tenth.
func pageHistory(t *testing.T) History {
	return History{
		Path: filepath.Join(t.TempDir(), "history.db"), Settling: 6 * time.Hour, Window: 6 * 24 * time.Hour,
		Now: func() time.Time { return inMarch(10, 12) },
	}
}

func inMarch(day, hour int) time.Time {
	return time.Date(2026, time.March, day, hour, 0, 0, 0, time.UTC)
}

func gadgetsAt(version string) snapshot.API {
	return snapshot.API{Group: "example.com", Version: version, Resource: "gadgets"}
}

// observeGadgets records a cluster with gadgets at some versions, and a resource that never changes.
func observeGadgets(t *testing.T, h History, at time.Time, release snapshot.Minor, versions ...snapshot.Version) {
	t.Helper()
	surface := snapshot.NewSurface()
	surface.Release = snapshot.Release{Minor: release, Version: release.String()}
	for i := range versions {
		versions[i].Served = true
	}
	rocks := snapshot.ParseResourceID("rocks.example.org")
	surface.Install(
		&snapshot.Resource{ResourceID: gadgetsAt("").ResourceID(), Versions: versions, CRD: &snapshot.CRD{}},
		&snapshot.Resource{ResourceID: rocks, Versions: []snapshot.Version{{Name: "v1", Served: true}}, CRD: &snapshot.CRD{}})
	observation := snapshot.Observation{Cluster: snapshot.Cluster{UID: "1", Name: "test"}, Time: at, Surface: surface}
	if _, err := h.Append(t.Context(), observation); err != nil {
		t.Fatal(err)
	}
}

func pageOf(t *testing.T, h History) Page {
	t.Helper()
	page, err := h.Page(t.Context(), Question{}, Sources{})
	if err != nil {
		t.Fatal(err)
	}
	return page
}

func TestPageLanesFollowTheSettledMoments(t *testing.T) {
	h := pageHistory(t)
	observeGadgets(t, h, inMarch(1, 0), 30, snapshot.Version{Name: "v1beta1"})
	observeGadgets(t, h, inMarch(2, 0), 31, snapshot.Version{Name: "v1"}, snapshot.Version{Name: "v1beta1", Deprecated: true})
	observeGadgets(t, h, inMarch(2, 1), 30, snapshot.Version{Name: "v1beta1"}) // an old API server answers once more
	observeGadgets(t, h, inMarch(2, 2), 31, snapshot.Version{Name: "v1"}, snapshot.Version{Name: "v1beta1", Deprecated: true})
	observeGadgets(t, h, inMarch(5, 0), 31, snapshot.Version{Name: "v1"})

	page := pageOf(t, h)
	if len(page.Lanes) != 1 || len(page.Timeline.Moments) != 4 {
		t.Fatalf("%d lanes over %d moments, want that of gadgets over 4", len(page.Lanes), len(page.Timeline.Moments))
	}
	want := []Track{
		{"v1", []Band{{1, 4, Standing{MostStable: true}}}},
		{"v1beta1", []Band{{0, 1, Standing{MostStable: true}}, {1, 3, Standing{Deprecated: true}}}},
	}
	if difference := cmp.Diff(want, page.Lanes[0].Tracks); difference != "" {
		t.Error(difference)
	}
	report, err := h.Report(t.Context(), Question{}, Sources{})
	if err != nil || report.Target != "1.32" || !cmp.Equal(report.Coverage, page.Coverage) || report.Verdict != page.Verdict {
		t.Errorf("the page has %+v, and the report %+v (%v)", page.Report, report, err)
	}
}

func TestPageTellsDaysWithoutCallsFromDaysWithoutLogs(t *testing.T) {
	h := pageHistory(t)
	observeGadgets(t, h, inMarch(1, 0), 31, snapshot.Version{Name: "v1"}, snapshot.Version{Name: "v1beta1", Deprecated: true})
	var tally snapshot.Tally
	tally.Coverage.Reads = snapshot.Periods{{From: inMarch(1, 0), To: inMarch(7, 0)}, {From: inMarch(9, 0), To: inMarch(10, 12)}}
	tally.Coverage.Logged = tally.Coverage.Reads.With(0, snapshot.Period{From: inMarch(8, 0), To: inMarch(9, 0)})
	for i, call := range []struct {
		agent, version string
		at             time.Time
	}{
		{"sync/1", "v1beta1", inMarch(4, 1)}, // before the window opens
		{"sync/1", "v1beta1", inMarch(5, 1)},
		{"sync/1.1", "v1beta1", inMarch(5, 2)},
		{"sync/2", "v1", inMarch(9, 1)},
		{"other/1", "v1", inMarch(9, 1)},
	} {
		calls := tally.Of(snapshot.Build{User: "robot", UserAgent: call.agent}, gadgetsAt(call.version))
		calls.Add(snapshot.RequestID(i), call.at, snapshot.List, snapshot.Answered)
	}
	if err := h.Update(t.Context(), func(w *store.Writer) error { return w.AddTally(&tally, h.Now()) }); err != nil {
		t.Fatal(err)
	}

	activity := pageOf(t, h).Activity
	var states []snapshot.State
	for _, day := range activity.Days {
		states = append(states, day.State)
	}
	// From the fourth, which the window cuts. The seventh has no log, and the eighth one of writes only.
	want := []snapshot.State{"partial", "complete", "complete", "missing", "partial", "complete", "complete"}
	if !slices.Equal(states, want) {
		t.Errorf("the days are %v, want %v", states, want)
	}
	if len(activity.Callers) != 1 {
		t.Fatalf("the callers are %+v, want sync alone", activity.Callers)
	}
	got := activity.Callers[0]
	if !slices.Equal(got.Calls, []uint64{0, 2, 0, 0, 0, 0, 0}) || !slices.Equal(got.Moved, []uint64{0, 0, 0, 0, 0, 1, 0}) {
		t.Errorf("sync made the calls %v, and %v on the newer version", got.Calls, got.Moved)
	}
}

func TestPageWithNothingToJudgeIsIncomplete(t *testing.T) {
	for _, test := range []struct {
		name    string
		prepare func(*testing.T, History)
		why     error
		lanes   int
	}{
		{"there is no history", func(*testing.T, History) {}, store.ErrNoHistory, 0},
		{"the cluster was never reached", func(t *testing.T, h History) {
			gap := snapshot.Period{From: inMarch(9, 0), To: inMarch(10, 0)}
			if err := h.Update(t.Context(), func(w *store.Writer) error { return w.AddGap(gap) }); err != nil {
				t.Fatal(err)
			}
		}, errNoTarget, 0},
		{"no release is known", func(t *testing.T, h History) {
			observeGadgets(t, h, inMarch(1, 0), 0, snapshot.Version{Name: "v1beta1"})
			observeGadgets(t, h, inMarch(2, 0), 0, snapshot.Version{Name: "v1"})
		}, errNoTarget, 1},
	} {
		t.Run(test.name, func(t *testing.T) {
			h := pageHistory(t)
			test.prepare(t, h)
			page := pageOf(t, h)
			incomplete := page.Verdict == readiness.Incomplete && !page.Covered()
			if !errors.Is(page.Unjudged, test.why) || !incomplete || len(page.Lanes) != test.lanes {
				t.Errorf("got %+v", page)
			}
		})
	}
}

func TestPageKnowsWhetherTheClusterIsUnseen(t *testing.T) {
	seen := inMarch(9, 0)
	for name, test := range map[string]struct {
		gap    snapshot.Period
		daemon *Daemon
		want   bool
	}{
		"an old snapshot":            {},
		"a gap that is over":         {gap: snapshot.Period{From: inMarch(8, 0), To: seen.Add(time.Second)}},
		"a gap that goes on":         {gap: snapshot.Period{From: seen, To: inMarch(9, 1)}, want: true},
		"a daemon that looks seldom": {daemon: &Daemon{LongestPause: 48 * time.Hour}},
		"a daemon whose look hangs":  {daemon: &Daemon{LongestPause: time.Minute}, want: true},
		"a daemon whose look failed": {daemon: &Daemon{LongestPause: 48 * time.Hour, Failure: errors.New("refused")}, want: true},
	} {
		page := Page{Daemon: test.daemon, Timeline: snapshot.Timeline{LastSeen: seen, Gaps: snapshot.Periods{test.gap}},
			Time: inMarch(10, 0)}
		if page.Unseen() != test.want {
			t.Errorf("%s: unseen is %v", name, !test.want)
		}
	}
}

func TestADaemonsPageTakesOnlyReleasesAsTargets(t *testing.T) {
	h := pageHistory(t)
	observeGadgets(t, h, inMarch(10, 0), 31, snapshot.Version{Name: "v1"})
	for target, want := range map[string]string{"": "1.32", "v1.34.2": "1.34", "current": "current", "flux=2.3": "flux 2.3"} {
		page, err := h.DaemonPage(t.Context(), Question{}, target, Daemon{})
		var chosen []string
		for _, group := range page.Targets {
			for _, choice := range group.Choices {
				if choice.Chosen {
					chosen = append(chosen, choice.Label)
				}
			}
		}
		if err != nil || page.Target != want || len(chosen) != 1 || !strings.Contains(chosen[0], want) {
			t.Errorf("%q is judged as %q, and the control shows %q (%v)", target, page.Target, chosen, err)
		}
	}
	for _, target := range []string{"banana", "1.30", "1.999", "1.32,1.33", "flux", "flux=", "flux=./crds", "nothing=1.0", h.Path, "-"} {
		if _, err := h.DaemonPage(t.Context(), Question{}, target, Daemon{}); !errors.Is(err, ErrBadTarget) {
			t.Errorf("%q gives %v", target, err)
		}
	}
}

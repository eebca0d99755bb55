package render

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"recorder/cmd/recorder/internal/app"
	"recorder/diff"
	"recorder/diff/plan"
	"recorder/diff/readiness"
	"recorder/snapshot"
)

func timelineAfter(offsets ...time.Duration) snapshot.Timeline {
	var timeline snapshot.Timeline
	for _, offset := range offsets {
		timeline.LastSeen = time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC).Add(offset)
		timeline.Moments = append(timeline.Moments, snapshot.Moment{Time: timeline.LastSeen})
	}
	return timeline
}

func TestPageAxisGivesEveryObservationRoom(t *testing.T) {
	const year = 365 * 24 * time.Hour
	for name, offsets := range map[string][]time.Duration{
		"one observation":             {0},
		"all in one second":           {0, 0, 0},
		"minutes apart":               {0, time.Minute, 3 * time.Minute},
		"minutes apart, after a year": {0, year, year + time.Minute, year + 2*time.Minute},
		"a clock that went back":      {0, time.Hour, time.Minute, 2 * time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			places := newAxis(timelineAfter(offsets...)).places
			for i := range offsets {
				if room := places[i+1] - places[i]; !(room > 8) {
					t.Errorf("observation %d has %v of %v", i, room, places)
				}
			}
			if ends := places[0].String() + " " + places[len(offsets)].String(); ends != "0.00% 100.00%" {
				t.Errorf("the axis spans %s", ends)
			}
		})
	}
}

func TestPageAxisIsToScaleWhereThereIsRoom(t *testing.T) {
	timeline := timelineAfter(0, time.Hour)
	timeline.LastSeen = timeline.LastSeen.Add(3 * time.Hour)
	axis := newAxis(timeline)
	if middle := axis.place(timeline.LastSeen.Add(-2 * time.Hour)); axis.widened || axis.places[1] != 25 || middle.String() != "50.00%" {
		t.Errorf("the middle is at %v of %+v", middle, axis)
	}
}

func TestPageDrawsZeroOnlyWhereALogShowsIt(t *testing.T) {
	var days []app.AuditDay
	for _, state := range []snapshot.State{"complete", "missing", "missing", "partial", "complete", "complete"} {
		days = append(days, app.AuditDay{State: state})
	}
	charts := newCallCharts(app.Page{Activity: app.Activity{Days: days, Callers: []app.Caller{
		{Calls: []uint64{5, 0, 0, 0, 0, 0}, Moved: make([]uint64, 6)},
		{Requests: 5, Calls: []uint64{5, 0, 0, 0, 0, 0}, Moved: []uint64{4: 9, 5: 0}},
	}}})
	silent, moved := charts.Charts.Head[0], charts.Charts.Head[1]
	if silent.Zero != "M45 100h0M55 100h0" || !strings.HasSuffix(silent.Summary, ": 0, 0, unknown, unknown, unknown, 5") {
		t.Errorf("zeros are drawn at %q and told as %q", silent.Zero, silent.Summary)
	}
	if moved.Total != "5 calls, peak 5 a day" {
		t.Errorf("calls on the newer version count in %q", moved.Total)
	}
	if len(charts.Unseen) != 2 || charts.Unseen[0].Width.String() != "33.33%" || charts.Unseen[1].Class != "partial" {
		t.Errorf("the unseen days are %+v", charts.Unseen)
	}
}

func TestPageKeepsEveryNameAsText(t *testing.T) {
	const name = "\"'><evil>\x1b\u202e"
	timeline := timelineAfter(0, time.Hour, 2*time.Hour)
	timeline.Moments[1].Release = snapshot.Release{Minor: 30, Version: name}
	api := snapshot.API{Group: name, Version: name, Resource: name}
	page := app.Page{
		Timeline: timeline, Daemon: &app.Daemon{Failure: errors.New(name)}, Targets: []app.TargetGroup{{Name: name}},
		Report: app.Report{Report: readiness.Report{
			Cluster: name, Release: name, Target: name, Scope: name, NotJudged: []readiness.NotJudged{{API: name}},
			Coverage: []snapshot.Coverage{{Detail: name, Unread: []string{name}}},
			Findings: []readiness.Finding{{
				Subject: name, Namespace: name, Owner: name, ManagedBy: name + "!", Message: name,
				API: name, Resource: name, Replacement: name,
				Evidence: []readiness.Fact{{Detail: name}}, Steps: []readiness.Step{{Do: name, Run: name}},
			}, {Exemption: name}},
		}},
		Lanes: []app.Lane{{
			ResourceID: api.ResourceID(), Tracks: []app.Track{{Version: name, Bands: []app.Band{{From: 0, To: 2}}}},
			Events: []app.Event{{At: 1, Type: diff.Schema, Version: name}},
		}},
		Activity: app.Activity{Days: make([]app.AuditDay, 1), Callers: []app.Caller{{
			User: name, Agent: name, API: api,
			Finding: &readiness.Finding{Message: name}, Calls: []uint64{1}, Moved: []uint64{0},
		}}},
	}
	page.Activity.Exempt = page.Activity.Callers
	step := plan.Step{Do: name, Owner: name, Commands: []string{name}, Findings: []string{""}}
	page.Plan.Findings, page.Plan.Stages = page.Findings[:1], []plan.Stage{{Target: name, Steps: []plan.Step{step}}, {}}
	var out strings.Builder
	if err := Page(&out, page); err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(out.String(), "\n")
	if i := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "<evil") || line != Text(line) }); i >= 0 {
		t.Errorf("a name is active in %q", lines[i])
	}
	if !strings.Contains(out.String(), `&lt;evil&gt;\x1b\u202e`) {
		t.Error("the name is not spelled out")
	}
}

func TestPageBeforeTheFirstObservationSaysWhatToDo(t *testing.T) {
	page, err := app.History{Path: filepath.Join(t.TempDir(), "none.db"), Now: time.Now}.Page(t.Context(), app.Question{}, app.Sources{})
	var out strings.Builder
	if err := errors.Join(err, Page(&out, page)); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"<h2>incomplete</h2>", "Nothing to judge yet", "No observation yet", "Calls are unknown", "not everything could be seen",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func TestPageMarksUpgradesAndGaps(t *testing.T) {
	timeline := timelineAfter(0, time.Hour, 2*time.Hour)
	for i, version := range []string{"v1.30.1", "v1.30.2", "v1.31.0"} {
		minor, _ := snapshot.ParseMinor(version)
		timeline.Moments[i].Release = snapshot.Release{Minor: minor, Version: version}
	}
	last := timeline.LastSeen
	timeline.LastSeen = last.Add(2 * time.Hour)
	timeline.Gaps = snapshot.Periods{{From: last, To: last.Add(time.Hour)}, {From: timeline.LastSeen, To: timeline.LastSeen.Add(time.Hour)}}
	chart := newTimelineChart(app.Page{Timeline: timeline})
	want := []stretch{{X: 0, Width: 50, Title: "1.30"}, {X: 50, Width: 50, Title: "1.31"}}
	if !slices.Equal(chart.Releases, want) || len(chart.Upgrades) != 2 {
		t.Errorf("the releases are %v, with the upgrades %v", chart.Releases, chart.Upgrades)
	}
	if past, ongoing := chart.Gaps[0], chart.Gaps[1]; past.X != 50 || past.Width != 25 || ongoing.X >= 100 || ongoing.Width == 0 {
		t.Errorf("the gaps are %v", chart.Gaps)
	}
}

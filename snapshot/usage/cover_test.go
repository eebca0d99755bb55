package usage

import (
	"slices"
	"strings"
	"testing"
	"time"

	"recorder/snapshot"
	"recorder/snapshot/usage/source"
)

const day = 24 * time.Hour

func ago(duration time.Duration) time.Time {
	return time.Date(2030, 3, 1, 12, 0, 0, 0, time.UTC).Add(-duration)
}

// wellSeen has a month of logs, and a record of an hour ago from each source that a scan reads.
func wellSeen() *snapshot.Evidence {
	month := snapshot.Periods{{From: ago(30 * day), To: ago(0)}}
	evidence := &snapshot.Evidence{
		Window:   month[0],
		Timeline: snapshot.Timeline{Moments: []snapshot.Moment{{Time: ago(day)}}, LastSeen: ago(time.Hour)},
		Tally:    &snapshot.Tally{Coverage: snapshot.AuditCoverage{Logged: month, Reads: month}},
		Counts:   &snapshot.Counts{Coverage: snapshot.CountsCoverage{Scraped: []snapshot.Periods{month}}},
	}
	for _, name := range []snapshot.Source{snapshot.SourceObjects, snapshot.SourceHelm, snapshot.SourceMetrics} {
		coverage := snapshot.Coverage{Source: name, State: snapshot.Complete, To: ago(time.Hour)}
		evidence.Scan.Records = append(evidence.Scan.Records, snapshot.Record{Coverage: coverage})
	}
	return evidence
}

func TestCover(t *testing.T) {
	type evidence = snapshot.Evidence
	asIs := func(*evidence) {}
	onlyShop := func(e *evidence) { e.Scan.Records[0].Scope = []string{"shop"} }
	for _, test := range []struct {
		name    string
		change  func(*evidence)
		options Options
		want    string
	}{
		{"logs and a fresh scan suffice", asIs, Options{}, ""},
		{"no log", func(e *evidence) { e.Tally = nil }, Options{}, "audit missing read-again"},
		{"no log, skipped", func(e *evidence) { e.Tally = nil }, Options{Skip: []snapshot.Source{snapshot.SourceAudit}}, ""},
		{"no observation", func(e *evidence) { e.Timeline = snapshot.Timeline{} }, Options{}, "discovery missing read-again"},
		{"an old observation", func(e *evidence) { e.Timeline.LastSeen = ago(2 * day) }, Options{}, "discovery stale read-again"},
		{
			"an unread group", func(e *evidence) { e.Timeline.Moments[0].Unread = []string{"a/v1"} }, Options{},
			"discovery partial mend-unread",
		},
		{"no record", func(e *evidence) { e.Scan.Records = e.Scan.Records[1:] }, Options{}, "objects missing read-again"},
		{"an old record", func(e *evidence) { e.Scan.Records[0].Coverage.To = ago(2 * day) }, Options{}, "objects stale read-again"},
		{"a forbidden source", func(e *evidence) { e.Scan.Records[1].Coverage.State = snapshot.Forbidden }, Options{}, "helm forbidden "},
		{"a record of one namespace answers for it", onlyShop, Options{Namespaces: []string{"shop"}}, ""},
		{"and not for another", onlyShop, Options{Namespaces: []string{"shop", "other"}}, "objects partial widen-scope"},
		{"nor for the cluster", onlyShop, Options{}, "objects partial widen-scope"},
	} {
		t.Run(test.name, func(t *testing.T) {
			seen := wellSeen()
			test.change(seen)
			var gaps []string
			for _, c := range Cover(seen, test.options) {
				if !c.Sufficient() {
					gaps = append(gaps, string(c.Source)+" "+string(c.State)+" "+string(c.Remedy))
				}
			}
			if got := strings.Join(gaps, ", "); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestOnlyOldFactsThatNothingReadsAnyMoreAreForgotten(t *testing.T) {
	skipHelm := Options{Skip: []snapshot.Source{snapshot.SourceHelm}}
	for _, test := range []struct {
		name    string
		read    time.Duration
		part    snapshot.Part
		options Options
		kept    bool
	}{
		{"skipped for a week", 7 * day, snapshot.Part{}, skipHelm, true},
		{"skipped for two months", 60 * day, snapshot.Part{}, skipHelm, false},
		{"old and still wanted", 60 * day, snapshot.Part{}, Options{}, true},
		{"failing for two months", 0, snapshot.Part{Problem: "forbidden", CarriedFrom: ago(60 * day)}, Options{}, true},
		{"left out for two months", 0, snapshot.Part{Problem: source.LeftOut, CarriedFrom: ago(60 * day)}, Options{}, false},
	} {
		evidence := wellSeen()
		test.part.Releases = []snapshot.HelmRelease{{}}
		helm := &evidence.Scan.Records[1]
		helm.Coverage.To, helm.Parts = ago(test.read), []snapshot.Part{test.part}
		if kept := len(WithoutForgotten(evidence, test.options).Releases) > 0; kept != test.kept {
			t.Errorf("%s: kept is %t", test.name, kept)
		}
	}
}

func TestASkippedSourceNeedsNoRights(t *testing.T) {
	secrets := snapshot.ResourceID{Name: "secrets"}
	surface := snapshot.NewSurface()
	surface.Install(&snapshot.Resource{
		ResourceID: secrets, Verbs: []string{"list", "patch"}, Versions: []snapshot.Version{{Name: "v1", Served: true}},
	})
	if all := Rights(surface, Options{}); !slices.Contains(all.List, secrets) || !slices.Contains(all.Paths, "/metrics") {
		t.Errorf("with every source: %+v", all)
	}
	fewer := Rights(surface, Options{Skip: []snapshot.Source{snapshot.SourceHelm, snapshot.SourceMetrics}})
	if slices.Contains(fewer.List, secrets) || slices.Contains(fewer.Paths, "/metrics") {
		t.Errorf("without Helm and metrics: %+v", fewer)
	}
}

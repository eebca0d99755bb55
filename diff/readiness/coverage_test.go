package readiness

import (
	"strings"
	"testing"
	"time"

	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

func TestCoverage(t *testing.T) {
	type sight struct {
		*world
		timeline   snapshot.Timeline
		audit      *snapshot.AuditCoverage
		skip       []snapshot.Source
		namespaces []string
	}
	between := func(from, to time.Duration) snapshot.Periods { return snapshot.Periods{{From: ago(from), To: ago(to)}} }
	logged := func(periods ...snapshot.Periods) func(*sight) {
		return func(s *sight) {
			*s.audit = snapshot.AuditCoverage{}
			for _, p := range periods {
				s.audit.Merge(snapshot.AuditCoverage{Logged: p, Reads: p})
			}
		}
	}
	within := func(window time.Duration, then func(*sight)) func(*sight) {
		return func(s *sight) { s.Evidence.Window.From = ago(window); then(s) }
	}
	scoped := func(namespaces ...string) func(*sight) {
		return func(s *sight) { s.Evidence.Scan.Scope, s.namespaces = []string{"shop"}, namespaces }
	}
	for _, test := range []struct {
		name  string
		setup func(*sight)
		// want lists what falls short, and says is part of its details.
		want, says string
	}{
		{"a week of audit and a fresh scan suffice", func(*sight) {}, "", ""},
		{"no audit", logged(), "audit missing", "--skip audit"},
		{"no audit, skipped", func(s *sight) { logged()(s); s.skip = []snapshot.Source{snapshot.SourceAudit} }, "", ""},
		{"six and a half days", logged(between(7*day, 12*time.Hour)), "audit partial", "spans 6d of the 7d"},
		{"holes do not count", logged(between(20*day, 18*day), between(2*day, 0)), "audit partial", "spans 4d"},
		{"a shorter window needs less", within(day, logged(between(26*time.Hour, 2*time.Hour))), "", ""},
		{"but more than its first minute", within(time.Hour, logged(between(time.Hour, 59*time.Minute))), "audit partial", ""},
		{"an old newest event", logged(between(20*day, 25*time.Hour)), "audit stale", "25h old"},
		{"a log that ends before the window", logged(between(60*day, 40*day)), "audit stale", "before the window"},
		{"writes only", func(s *sight) { s.audit.Reads = nil }, "audit partial", "writes only"},
		{"a damaged log", func(s *sight) { s.audit.Damaged = between(2*day, day) }, "audit partial", "broken lines"},
		{"no observation", func(s *sight) { s.timeline = snapshot.Timeline{} }, "discovery missing", "recorder snapshot"},
		{"an old observation", func(s *sight) { s.timeline.LastSeen = ago(2 * day) }, "discovery stale", "--live"},
		{"an unread group", func(s *sight) { s.timeline.Moments[0].Unread = []string{"a/v1: unavailable"} }, "discovery partial", "--skip discovery"},
		{"no scan", func(s *sight) { s.Evidence.Scan.Coverage = nil }, "objects missing, helm missing, metrics missing", "--skip helm"},
		{"an old scan", func(s *sight) { s.Evidence.Scan.Coverage[0].To = ago(2 * day) }, "objects stale", "2d old"},
		{"a forbidden source", func(s *sight) { s.Evidence.Scan.Coverage[1].State = snapshot.Forbidden }, "helm forbidden", ""},
		{"a scan of one namespace answers for it", scoped("shop"), "", ""},
		{"and not for another", scoped("shop", "other"), "objects partial, helm partial", "namespace shop only"},
		{"nor for the cluster", scoped(), "objects partial, helm partial", "--namespace"},
		{"a cluster to be like whose CRDs were not read", func(s *sight) {
			s.Target.Like = &newWorld().Now
			s.Target.Like.Resources[api(oldWidgets).ResourceID()].CRD = nil
		}, "like partial", "list CRDs"},
		{"a release past the lifecycle data", func(s *sight) { s.Target.Release = lifecycle.Newest + 1 }, "lifecycle partial", "only plans"},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := &sight{world: newWorld(), timeline: snapshot.Timeline{Moments: []snapshot.Moment{{Time: ago(day)}}, LastSeen: ago(time.Hour)}}
			s.audit = &s.Evidence.Tally.Coverage
			logged(between(7*day+time.Hour, time.Hour))(s)
			for _, source := range []snapshot.Source{snapshot.SourceObjects, snapshot.SourceHelm, snapshot.SourceMetrics} {
				s.Evidence.Scan.Coverage = append(s.Evidence.Scan.Coverage, snapshot.Coverage{Source: source, State: snapshot.Complete, To: ago(time.Hour)})
			}
			test.setup(s)
			s.Coverage = Cover(s.timeline, &s.Evidence, s.skip, s.namespaces)
			report := s.assess(t)
			var short []string
			var details string
			for _, c := range report.Coverage {
				if !c.Sufficient() {
					short, details = append(short, string(c.Source)+" "+string(c.State)), details+c.Detail
				}
			}
			if got := strings.Join(short, ", "); got != test.want || !strings.Contains(details, test.says) || (report.Verdict == Ready) != (got == "") {
				t.Errorf("%s with %q (%s), want %q (%s)", report.Verdict, got, details, test.want, test.says)
			}
			if s.object(policies, "a"); s.assess(t).Verdict != Blocked {
				t.Error("coverage hides a blocker")
			}
		})
	}
}

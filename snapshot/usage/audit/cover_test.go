package audit_test

import (
	"strings"
	"testing"
	"time"

	"recorder/snapshot"
	"recorder/snapshot/usage/audit"
)

func TestCover(t *testing.T) {
	const day = 24 * time.Hour
	now := time.Date(2030, 3, 1, 12, 0, 0, 0, time.UTC)
	between := func(from, to time.Duration) snapshot.Period {
		return snapshot.Period{From: now.Add(-from), To: now.Add(-to)}
	}
	logged := func(periods ...snapshot.Period) snapshot.AuditCoverage {
		return snapshot.AuditCoverage{Logged: periods, Reads: periods}
	}
	week := snapshot.Periods{between(7*day+time.Hour, time.Hour)}
	for _, test := range []struct {
		name   string
		window time.Duration
		logs   snapshot.AuditCoverage
		want   snapshot.State
		says   string
	}{
		{"a week suffices", 30 * day, logged(week...), snapshot.Complete, ""},
		{"six and a half days", 30 * day, logged(between(7*day, 12*time.Hour)), snapshot.Partial, "spans 6d of the 7d"},
		{"holes do not count", 30 * day, logged(between(20*day, 18*day), between(2*day, 0)), snapshot.Partial, "spans 4d"},
		{"a shorter window needs less", day, logged(between(26*time.Hour, 2*time.Hour)), snapshot.Complete, ""},
		{"but more than its first minute", time.Hour, logged(between(time.Hour, 59*time.Minute)), snapshot.Partial, ""},
		{"a log that ends before the window", 30 * day, logged(between(60*day, 40*day)), snapshot.Stale, "before the window"},
		{"writes only", 30 * day, snapshot.AuditCoverage{Logged: week}, snapshot.Partial, "writes only"},
		{"a damaged log", 30 * day, snapshot.AuditCoverage{Logged: week, Reads: week, Damaged: week}, snapshot.Partial, "broken lines"},
	} {
		got := audit.Cover(&snapshot.Evidence{Window: between(test.window, 0), Tally: &snapshot.Tally{Coverage: test.logs}})
		if got.State != test.want || !strings.Contains(got.Detail, test.says) {
			t.Errorf("%s: got %+v", test.name, got)
		}
	}
}

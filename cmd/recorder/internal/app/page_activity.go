package app

import (
	"cmp"
	"slices"
	"time"

	"recorder/diff"
	"recorder/diff/readiness"
	"recorder/snapshot"
)

// Activity is the calls on versions that are deprecated, gone, or gone at the target, day by day.
type Activity struct {
	// Days are the UTC days of the window.
	Days []AuditDay
	// Callers are those with the worst finding first, and then the latest first.
	Callers []Caller
	// Exempt move by themselves, and have no counts by day.
	Exempt []Caller
}

// AuditDay is one day, and how much of it audit logs with reads account for.
// Without them, no calls is not zero calls.
type AuditDay struct {
	Date  time.Time
	State snapshot.State
}

// Caller is one client's calls on one such version.
type Caller struct {
	diff.Usage
	// Finding is the report's on these calls. It is nil if they count for objects, or lie outside the report's scope.
	Finding *readiness.Finding
	// Calls and Moved count requests for each of the Days: on this version, and on those that stay.
	Calls, Moved []uint64
}

func activity(evidence *snapshot.Evidence, now, future snapshot.Surface, findings []readiness.Finding) Activity {
	seen := seenTime(evidence)
	if evidence.Tally == nil {
		return Activity{}
	}
	result := Activity{Days: auditDays(seen, evidence.Window)}
	if len(result.Days) == 0 {
		return result
	}
	type use struct {
		snapshot.Client
		snapshot.API
	}
	rows := map[use][]*snapshot.Calls{}
	for _, calls := range evidence.Tally.Rows() {
		key := use{calls.Build.Client(), calls.API}
		rows[key] = append(rows[key], calls)
	}
	onCalls := findingsOnCalls(findings)
	for _, usage := range diff.Usages(evidence, now) {
		if usage.Source != snapshot.SourceAudit || usage.Role == diff.Recorder {
			continue
		}
		caller := Caller{Usage: usage, Finding: onCalls.of(usage.Client, usage.API)}
		going := now.Serves(usage.API) && !future.Serves(usage.API)
		if caller.Finding == nil && !going && !usage.AtRisk() {
			continue
		}
		if usage.Role != "" && (caller.Finding == nil || caller.Finding.Severity == readiness.Info) {
			result.Exempt = append(result.Exempt, caller)
			continue
		}
		var moved []*snapshot.Calls
		if replacement, found := diff.Replacement(now, future, usage.API, nil); found {
			id := replacement.ResourceID()
			for _, version := range future.Resources[id].Served() {
				if api := id.At(version); api != usage.API && snapshot.CompareVersions(version, usage.Version) <= 0 {
					moved = append(moved, rows[use{usage.Client, api}]...)
				}
			}
		}
		caller.Calls, caller.Moved = result.perDay(rows[use{usage.Client, usage.API}]), result.perDay(moved)
		result.Callers = append(result.Callers, caller)
	}
	result.Callers = append(result.Callers, result.unnamedCallers(evidence, now, future, onCalls)...)
	// Counters show calls even where they cover no time in full, as when an API server may be unseen.
	if len(seen.Logged)+len(result.Callers) == 0 {
		return Activity{}
	}
	slices.SortStableFunc(result.Callers, func(a, b Caller) int {
		later := snapshot.DayNumber(b.LastSeen) - snapshot.DayNumber(a.LastSeen)
		return cmp.Or(b.urgency()-a.urgency(), later, cmp.Compare(b.Requests, a.Requests))
	})
	return result
}

func (c Caller) urgency() int {
	if c.Finding == nil {
		return 0
	}
	return slices.Index([]readiness.Severity{readiness.Info, readiness.Warning, readiness.Blocker}, c.Finding.Severity)
}

// auditDays starts no earlier than three days before the logs do, so that a short log is not lost in a long window.
func auditDays(coverage snapshot.AuditCoverage, window snapshot.Period) []AuditDay {
	const day = 24 * time.Hour
	start := slices.MaxFunc([]time.Time{window.From, coverage.Logged.Span().From.Add(-3 * day)}, time.Time.Compare)
	var days []AuditDay
	for date := start.UTC().Truncate(day); !date.After(window.To); date = date.Add(day) {
		within := func(periods snapshot.Periods) time.Duration {
			return periods.Since(date).Duration() - periods.Since(date.Add(day)).Duration()
		}
		// Logs start and end on an event, and today's arrive late.
		const slack = time.Hour
		// Of a day that the window cuts, the calls may have been left unread.
		state, whole := snapshot.Partial, !date.Before(window.From) && within(coverage.Damaged) == 0
		if within(coverage.Logged) == 0 {
			state = snapshot.Missing
		} else if reads := within(coverage.Reads); whole && reads > 0 && reads+slack >= min(day, window.To.Sub(date)) {
			state = snapshot.Complete
		}
		days = append(days, AuditDay{date, state})
	}
	return days
}

func (a Activity) perDay(rows []*snapshot.Calls) []uint64 {
	counts := make([]uint64, len(a.Days))
	for _, calls := range rows {
		for _, day := range calls.Days {
			if i := snapshot.DayNumber(day.From) - snapshot.DayNumber(a.Days[0].Date); i >= 0 && i < len(counts) {
				count, _ := day.Requests.Count()
				counts[i] += count
			}
		}
	}
	return counts
}

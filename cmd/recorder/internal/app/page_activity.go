package app

import (
	"cmp"
	"slices"
	"time"

	"recorder/diff"
	"recorder/snapshot"
)

// Activity is the calls on versions that are deprecated, gone, or gone at the target, day by day.
type Activity struct {
	// Days are the UTC days of the window.
	Days []AuditDay
	// Callers are those of versions that are gone or going first, and then the latest first.
	Callers []Caller
	// Exempt counts the clients left out because they move by themselves.
	Exempt int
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
	// Going is set if the version is served today and not by the target.
	Going bool
	// Calls and Moved count requests for each of the Days: on this version, and on those that stay.
	Calls, Moved []uint64
}

func activity(evidence *snapshot.Evidence, now, future snapshot.Surface) Activity {
	seen := seenTime(evidence)
	if evidence.Tally == nil || len(seen.Logged) == 0 {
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
	exempt := map[snapshot.Client]bool{}
	for _, usage := range diff.Usages(evidence, now) {
		going := now.Serves(usage.API) && !future.Serves(usage.API)
		if usage.Source != snapshot.SourceAudit || usage.Role == diff.Recorder || !going && !usage.AtRisk() {
			continue
		}
		if usage.Role != "" {
			exempt[usage.Client] = true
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
		result.Callers = append(result.Callers, Caller{
			Usage: usage, Going: going, Calls: result.perDay(rows[use{usage.Client, usage.API}]), Moved: result.perDay(moved),
		})
	}
	result.Callers = append(result.Callers, result.unnamedCallers(evidence, now, future)...)
	result.Exempt = len(exempt)
	slices.SortStableFunc(result.Callers, func(a, b Caller) int {
		return cmp.Or(a.urgency()-b.urgency(), snapshot.DayNumber(b.LastSeen)-snapshot.DayNumber(a.LastSeen), cmp.Compare(b.Requests, a.Requests))
	})
	return result
}

func (c Caller) urgency() int {
	if c.Going || c.Status == diff.NotServed {
		return 0
	}
	return 1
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

package app

import (
	"slices"

	"recorder/diff"
	"recorder/snapshot"
)

// unnamed stands for the clients behind counted calls.
var unnamed = snapshot.Client{User: "from the request counters", Agent: "unnamed callers"}

// seenTime is when a log or the request counters would have shown a call on its day.
func seenTime(evidence *snapshot.Evidence) (seen snapshot.AuditCoverage) {
	if evidence.Tally != nil {
		seen = evidence.Tally.Coverage
	}
	dated := diff.DatedTime(evidence)
	seen.Logged, seen.Reads = seen.Logged.With(0, dated...), seen.Reads.With(0, dated...)
	return seen
}

// unnamedCallers gives a series for each such version on which the counters show calls that no log does, or that have a finding.
func (a Activity) unnamedCallers(evidence *snapshot.Evidence, now, future snapshot.Surface, findings callFindings) []Caller {
	usages := diff.CountedUsages(evidence, now)
	perDay := func(api snapshot.API) []uint64 {
		counts := make([]uint64, len(a.Days))
		at := slices.IndexFunc(usages, func(usage diff.CountedUsage) bool { return usage.API == api })
		for back := 1; at >= 0 && back <= min(len(counts), len(usages[at].Days)); back++ { // both end today
			day := usages[at].Days[len(usages[at].Days)-back]
			counts[len(counts)-back] = day.Requests
			if day.Watched {
				counts[len(counts)-back] = max(day.Requests, 1)
			}
		}
		return counts
	}
	var callers []Caller
	check := diff.NewLogCheck(evidence)
	for _, usage := range usages {
		going := now.Serves(usage.API) && !future.Serves(usage.API)
		_, logged := check.Logged(usage.API, evidence.Window)
		harmless := usage.OfferedFirst || !going && usage.Status != diff.Deprecated || diff.Accounts(logged, max(usage.Requests, 1))
		finding := findings.of(unnamed, usage.API)
		if harmless && finding == nil {
			continue
		}
		caller := Caller{
			Finding: finding, Calls: perDay(usage.API), Moved: make([]uint64, len(a.Days)),
			Client: unnamed, API: usage.API, Verbs: usage.Verbs, Requests: usage.Requests, LastSeen: usage.LastSeen,
			Source: snapshot.SourceCounters, Status: usage.Status, RemovedIn: usage.RemovedIn,
		}
		// Calls from before the first sample are drawn on its day, so that they never pass for silence.
		if sampled := len(a.Days) - len(usage.Days); usage.Undated > 0 {
			caller.Calls[max(sampled, 0)] += usage.Undated
		}
		callers = append(callers, caller)
	}
	return callers
}

package readiness

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"recorder/snapshot"
)

const (
	// MaxAge is how old an observation, a scan or the newest audit event may be.
	MaxAge = 24 * time.Hour
	// leastAudit is long enough to have seen weekly jobs.
	leastAudit = 7 * 24 * time.Hour
)

// Cover says how far a history and its evidence can be trusted at the end of the window.
func Cover(timeline snapshot.Timeline, evidence *snapshot.Evidence, skip []snapshot.Source, namespaces []string) []snapshot.Coverage {
	all := []snapshot.Coverage{coverDiscovery(timeline, evidence.Window), coverAudit(evidence)}
	for _, source := range []snapshot.Source{snapshot.SourceObjects, snapshot.SourceHelm, snapshot.SourceMetrics} {
		all = append(all, coverScan(source, evidence.Scan, namespaces))
	}
	for i := range all {
		coverage := &all[i]
		switch age := evidence.Window.To.Sub(coverage.To); {
		case slices.Contains(skip, coverage.Source):
			*coverage = snapshot.Coverage{Source: coverage.Source, State: snapshot.Skipped, Detail: "skipped with --skip"}
		case coverage.State == snapshot.Complete && age > MaxAge:
			coverage.State = snapshot.Stale
			coverage.Detail = fmt.Sprintf("%s old; %s", snapshot.Span(age), advice(coverage.Source))
		}
	}
	return all
}

func advice(source snapshot.Source) string {
	switch source {
	case snapshot.SourceAudit:
		return "feed recent audit logs to `recorder ingest`, or pass --skip audit"
	case snapshot.SourceDiscovery:
		return "run `recorder snapshot`, or pass --live"
	}
	return "run `recorder snapshot`, or pass --live or --skip " + string(source)
}

func missing(source snapshot.Source) snapshot.Coverage {
	return snapshot.Coverage{Source: source, State: snapshot.Missing, Detail: "not recorded; " + advice(source)}
}

func coverDiscovery(timeline snapshot.Timeline, window snapshot.Period) snapshot.Coverage {
	if len(timeline.Moments) == 0 {
		return missing(snapshot.SourceDiscovery)
	}
	coverage := snapshot.Coverage{
		Source: snapshot.SourceDiscovery, State: snapshot.Complete, From: timeline.Moments[0].Time, To: timeline.LastSeen,
		Detail: "every group and CRD",
	}
	if gaps := timeline.Gaps.Since(window.From); len(gaps) > 0 {
		coverage.Detail += fmt.Sprintf("; %s of %s in all", snapshot.Count(len(gaps), "gap"), snapshot.Span(gaps.Duration()))
	}
	if unread := timeline.Newest().Unread; len(unread) > 0 {
		coverage.State, coverage.Unread = snapshot.Partial, unread
		coverage.Detail = "mend what could not be read and look again, or pass --skip discovery"
	}
	return coverage
}

func coverAudit(evidence *snapshot.Evidence) snapshot.Coverage {
	if evidence.Tally == nil || len(evidence.Tally.Coverage.Logged) == 0 {
		return missing(snapshot.SourceAudit)
	}
	window, audit := evidence.Window, evidence.Tally.Coverage
	logged, reads := audit.Logged.Since(window.From), audit.Reads.Since(window.From)
	span := cmp.Or(logged.Span(), audit.Logged.Span())
	coverage := snapshot.Coverage{Source: snapshot.SourceAudit, State: snapshot.Partial, From: span.From, To: span.To}
	// The time since the newest event is judged by MaxAge, so as much before the window may make up for it.
	start := window.From.Add(-min(max(window.To.Sub(span.To), 0), MaxAge))
	need := min(leastAudit, window.To.Sub(window.From))
	suffices := func(periods snapshot.Periods) bool { return periods.Since(start).Duration() >= need-need/100 }
	switch {
	case len(logged) == 0:
		coverage.State, coverage.Detail = snapshot.Stale, "ends before the window; "+advice(snapshot.SourceAudit)
	case len(audit.Damaged.Since(window.From)) > 0:
		coverage.Detail = "a log had more than a trace of broken lines; ingest a whole copy of it, or pass --skip audit"
	case len(reads) == 0 || suffices(audit.Logged) && !suffices(audit.Reads):
		coverage.Detail = "holds writes only, so readers are unseen; log get, list and watch too, or pass --skip audit"
	case !suffices(audit.Reads):
		coverage.Detail = fmt.Sprintf("spans %s of the %s needed; ingest older logs, shorten --since, or pass --skip audit",
			snapshot.Span(reads.Duration()), snapshot.Span(need))
	default:
		coverage.State, coverage.Detail = snapshot.Complete, snapshot.Span(reads.Duration())+" of reads and writes"
	}
	return coverage
}

func coverScan(source snapshot.Source, scan snapshot.Scan, namespaces []string) snapshot.Coverage {
	i := slices.IndexFunc(scan.Coverage, func(c snapshot.Coverage) bool { return c.Source == source })
	if i < 0 {
		return missing(source)
	}
	coverage := scan.Coverage[i]
	if len(scan.Scope) == 0 || source == snapshot.SourceMetrics || coverage.State == snapshot.Skipped {
		return coverage
	}
	coverage.Detail = "namespace " + strings.Join(scan.Scope, ", ") + " only: " + coverage.Detail
	unscanned := func(namespace string) bool { return !slices.Contains(scan.Scope, namespace) }
	if coverage.State == snapshot.Complete && (len(namespaces) == 0 || slices.ContainsFunc(namespaces, unscanned)) {
		coverage.State = snapshot.Partial
		coverage.Detail += "; scan the whole cluster, or narrow the report with --namespace"
	}
	return coverage
}

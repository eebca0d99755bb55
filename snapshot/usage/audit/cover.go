package audit

import (
	"cmp"
	"fmt"
	"time"

	"recorder/snapshot"
)

// The remedies for a log that falls short.
const (
	FeedWholeCopy snapshot.Remedy = "feed-whole-copy"
	FeedOlderLogs snapshot.Remedy = "feed-older-logs"
	LogReads      snapshot.Remedy = "log-reads"
)

// leastAudit is long enough to have seen weekly jobs.
const leastAudit = 7 * 24 * time.Hour

// Cover says how far the logs in the evidence account for its window.
func Cover(evidence *snapshot.Evidence) snapshot.Coverage {
	if evidence.Tally == nil || len(evidence.Tally.Coverage.Logged) == 0 {
		return snapshot.NotRecorded(snapshot.SourceAudit)
	}
	window, audit := evidence.Window, evidence.Tally.Coverage
	logged, reads := audit.Logged.Since(window.From), audit.Reads.Since(window.From)
	span := cmp.Or(logged.Span(), audit.Logged.Span())
	coverage := snapshot.Coverage{State: snapshot.Partial, From: span.From, To: span.To}
	// The time since the newest event is judged by MaxAge, so as much before the window may make up for it.
	start := window.From.Add(-min(max(window.To.Sub(span.To), 0), snapshot.MaxAge))
	need := min(leastAudit, window.To.Sub(window.From))
	suffices := func(periods snapshot.Periods) bool { return periods.Since(start).Duration() >= need-need/100 }
	switch {
	case len(logged) == 0:
		coverage.State, coverage.Detail, coverage.Remedy = snapshot.Stale, "ends before the window", snapshot.ReadAgain
	case len(audit.Damaged.Since(window.From)) > 0:
		coverage.Detail, coverage.Remedy = "a log had more than a trace of broken lines", FeedWholeCopy
	case len(reads) == 0 || suffices(audit.Logged) && !suffices(audit.Reads):
		coverage.Detail, coverage.Remedy = "holds writes only, so readers are unseen", LogReads
	case !suffices(audit.Reads):
		coverage.Detail = fmt.Sprintf("spans %s of the %s needed", snapshot.Span(reads.Duration()), snapshot.Span(need))
		coverage.Remedy = FeedOlderLogs
	default:
		coverage.State, coverage.Detail = snapshot.Complete, snapshot.Span(reads.Duration())+" of reads and writes"
	}
	return coverage
}

package audit

import (
	"fmt"
	"slices"
	"time"

	"recorder/snapshot"
)

// The remedies for a log that falls short.
const (
	FeedWholeCopy   snapshot.Remedy = "feed-whole-copy"
	FeedOlderLogs   snapshot.Remedy = "feed-older-logs"
	FeedMissingLogs snapshot.Remedy = "feed-missing-logs"
	FeedEveryServer snapshot.Remedy = "feed-every-server"
	WidenWindow     snapshot.Remedy = "widen-window"
	StopFlood       snapshot.Remedy = "stop-flood"
	LogReads        snapshot.Remedy = "log-reads"
)

// Cover says how far the logs in the evidence account for its window.
func Cover(evidence *snapshot.Evidence) snapshot.Coverage {
	if evidence.Tally == nil || len(evidence.Tally.Coverage.Logged) == 0 {
		return snapshot.NotRecorded(snapshot.SourceAudit)
	}
	window, logs := evidence.Window, evidence.Tally.Coverage
	alive := snapshot.ContinuityOf(logs.Logged.Without(logs.Missed...), window)
	watched := snapshot.ContinuityOf(logs.Watched(), window)
	suffices := snapshot.Continuity.Complete
	if evidence.AboutToday {
		suffices = snapshot.Continuity.ShowsToday
	}

	span := alive.Covered.Span()
	c := snapshot.Coverage{State: snapshot.Partial, From: span.From, To: span.To}
	switch unlogged := unloggedScan(evidence); {
	case len(alive.Covered) == 0:
		span = logs.Logged.Span()
		c.From, c.To, c.State, c.Detail, c.Remedy = span.From, span.To, snapshot.Stale, "ends before the window", snapshot.ReadAgain
	case alive.Stale:
		c.State, c.Detail, c.Remedy = snapshot.Stale, snapshot.Span(window.To.Sub(span.To))+" old", snapshot.ReadAgain
	case len(logs.Damaged.Since(window.From)) > 0:
		c.Detail, c.Remedy = "a log had more than a trace of broken lines", FeedWholeCopy
	case overflows(evidence):
		c.Detail = fmt.Sprintf("has calls on over %d APIs in a day, and the rest are not told apart", snapshot.MaxAPIs)
		c.Remedy = StopFlood
	case !unlogged.IsZero():
		c.Detail = fmt.Sprintf("lacks the calls of the scan at %s UTC, so it is not this cluster's whole log",
			unlogged.UTC().Format("2006-01-02 15:04"))
		c.Remedy = FeedEveryServer
	case suffices(watched):
		c.State, c.Detail = snapshot.Complete, snapshot.Span(watched.Covered.Duration())+" of reads and writes"
	case suffices(alive):
		c.Detail, c.Remedy = "holds writes only, or the reads of just one or two resources, so readers are unseen", LogReads
	case !evidence.AboutToday && span.To.Sub(window.From) < snapshot.Week && window.Duration() < snapshot.Week+snapshot.MaxAge:
		c.Detail, c.Remedy = "a window of "+snapshot.Span(window.Duration())+" would miss a weekly job", WidenWindow
	case len(alive.Holes) > 0:
		c.Detail, c.Remedy = alive.Shortfall(), FeedMissingLogs
	default:
		c.Detail, c.Remedy = alive.Shortfall(), FeedOlderLogs
	}

	holes := alive.NameHoles()
	if c.State == snapshot.Complete {
		holes = watched.NameHoles()
	}
	if holes != "" {
		c.Detail += "; " + holes
	}
	return c
}

func overflows(evidence *snapshot.Evidence) bool {
	for calls := range evidence.Tally.All() {
		if calls.API == snapshot.OtherAPIs && calls.Build == snapshot.OtherClients && calls.Total(evidence.Window.From).Requests > 0 {
			return true
		}
	}
	return false
}

// ScanTimes returns when the API server answered the calls that made some records, for Evidence.Scanned.
func ScanTimes(records snapshot.Records) (times []time.Time) {
	for _, source := range []snapshot.Source{snapshot.SourceObjects, snapshot.SourceHelm, snapshot.SourceMetrics} {
		if record, found := records.Of(source); found && record.Coverage.State != snapshot.Skipped {
			times = append(times, record.Coverage.To)
		}
	}
	return times
}

// unloggedScan returns the time of the newest scan that the logs should show, if they do not. Only the
// newest counts, so that a mended audit policy clears the gap with the next scan.
func unloggedScan(evidence *snapshot.Evidence) time.Time {
	logs := evidence.Tally.Coverage
	unfiltered := logs.Watched().Without(slices.Concat(logs.Vouched, logs.Damaged)...).Within(evidence.Window)
	var newest time.Time
	for _, scanned := range evidence.Scanned {
		if scanned.After(newest) && len(unfiltered.Within(snapshot.Period{From: scanned, To: scanned})) > 0 {
			newest = scanned
		}
	}
	// The margin allows for two clocks, and for API servers that send their events late.
	if newest.IsZero() || showsOwnCall(evidence.Tally, snapshot.Period{From: newest, To: newest}.Widened(snapshot.LongestSilence)) {
		return time.Time{}
	}
	return newest
}

// showsOwnCall leaves out the core group, since a policy may log no more than the reads of Secrets and the like.
func showsOwnCall(tally *snapshot.Tally, around snapshot.Period) bool {
	for calls := range tally.All() {
		if calls.API.Group == "" || calls.Build.Client().Agent != snapshot.OwnAgent {
			continue
		}
		for i := range calls.Days {
			day := &calls.Days[i]
			if day.Overlaps(around) && (!day.Timed() || slices.ContainsFunc(day.Active(), around.Overlaps)) {
				return true
			}
		}
	}
	return false
}

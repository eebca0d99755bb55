package counters

import (
	"fmt"

	"recorder/snapshot"
)

// The remedies for counters that fall short.
const (
	// KeepSampling is to read a Prometheus, or to go on sampling.
	KeepSampling snapshot.Remedy = "keep-sampling"
	// ReachEveryServer is to have each API server sampled or scraped.
	ReachEveryServer snapshot.Remedy = "reach-every-server"
	// FillHoles is to read a store that has the missing time, or to wait.
	FillHoles snapshot.Remedy = "fill-holes"
	// WidenWindow is to look further back.
	WidenWindow snapshot.Remedy = "widen-counted-window"
)

// Cover says how far the counters in the evidence account for its window.
func Cover(evidence *snapshot.Evidence) snapshot.Coverage {
	var counted snapshot.CountsCoverage
	if evidence.Counts != nil {
		counted = evidence.Counts.Coverage
	}
	window, servers := evidence.Window, counted.Servers()
	anyServer := snapshot.ContinuityOf(counted.Seen(1).With(snapshot.LongestSilence), window)
	watched := snapshot.ContinuityOf(counted.Watched(), window)
	suffices := snapshot.Continuity.Complete
	if evidence.AboutToday {
		suffices = snapshot.Continuity.ShowsToday
	}

	span := anyServer.Covered.Span()
	c := snapshot.Coverage{State: snapshot.Partial, From: span.From, To: span.To, Remedy: KeepSampling}
	switch reached := serversReached(counted, span); {
	case span.IsZero():
		c.State, c.Detail = snapshot.Missing, "not recorded"
	case anyServer.Stale:
		c.State, c.Detail = snapshot.Stale, snapshot.Span(window.To.Sub(span.To))+" old"
	case suffices(watched):
		c.State, c.Remedy = snapshot.Complete, ""
		c.Detail = snapshot.Span(watched.Covered.Duration()) + " of calls on " + snapshot.Count(max(servers, reached), "API server")
	case reached < servers:
		c.Detail, c.Remedy = fmt.Sprintf("only %d of %d API servers are seen", reached, servers), ReachEveryServer
	case servers == 0 && len(counted.Scraped) == 0:
		c.Detail = "the API servers could not be counted, so one may be unseen"
	case suffices(anyServer):
		c.Detail, c.Remedy = "some API servers were unseen: "+watched.Shortfall(), ReachEveryServer
	case !evidence.AboutToday && window.Duration() < snapshot.Week:
		c.Detail, c.Remedy = "a window of "+snapshot.Span(window.Duration())+" would miss a weekly job", WidenWindow
	case len(watched.Holes) > 0:
		c.Detail, c.Remedy = watched.Shortfall(), FillHoles
	default:
		c.Detail = watched.Shortfall()
	}
	if holes := watched.NameHoles(); holes != "" {
		c.Detail += "; " + holes
	}
	return c
}

// serversReached counts the servers that were seen at once towards the end of a period.
func serversReached(counted snapshot.CountsCoverage, period snapshot.Period) (servers int) {
	for len(counted.Seen(servers+1).Since(period.To.Add(-snapshot.LongestSilence))) > 0 {
		servers++
	}
	return servers
}

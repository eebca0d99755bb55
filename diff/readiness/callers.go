package readiness

import (
	"fmt"
	"maps"
	"slices"

	"recorder/diff"
	"recorder/snapshot"
)

// The remedies for callers that were not seen.
const (
	// LogEverything is for a log that lacks calls which the request counters show.
	LogEverything snapshot.Remedy = "log-everything"
	// NameCallers is for calls that only an audit log can tell apart.
	NameCallers snapshot.Remedy = "name-callers"
)

// callers is what the request counters show, held against the audit log.
type callers struct {
	offers *diff.Offers
	check  diff.LogCheck
	// audit is the log's coverage once the counters have checked it.
	audit snapshot.Coverage
	// unnamed are the calls on versions that go which nothing else explains.
	unnamed []unnamedCalls
}

func newCallers(x *index, offers *diff.Offers) callers {
	c := callers{offers: offers, check: diff.NewLogCheck(&x.Evidence), audit: coverageOf(x.Coverage, snapshot.SourceAudit)}
	counted := x.Evidence.Counts.ByAPI(x.Evidence.Window.From)
	apis := slices.SortedFunc(maps.Keys(counted), snapshot.API.Compare)
	c.checkLog(x.upgrade, apis, counted)
	for _, api := range apis {
		if x.upgrade.Standing(api) == diff.Removed {
			c.unnamed = append(c.unnamed, c.sift(x, api, counted))
		}
	}
	return c
}

// checkLog names the counted calls that the log lacks. Every provider's policy leaves out some busy
// resources, so that is a gap only in a group from which a version goes, or where a whole server is missing.
func (c *callers) checkLog(up *upgrade, apis []snapshot.API, counted map[snapshot.API][]*snapshot.CountedDay) {
	affected := map[string]bool{}
	for _, resource := range up.Now.Resources {
		for _, version := range resource.Served() {
			affected[resource.Group] = affected[resource.Group] || !up.Future.Serves(resource.At(version))
		}
	}
	var lacking, harmless []string
	var busy, thin int
	for _, api := range apis {
		shortage := c.check.Compare(api, counted[api], up.Standing(api).Breaks())
		const enoughToCompare = 20
		if shortage.Counted >= enoughToCompare && shortage.Logged.Requests > 0 {
			busy++
			if shortage.Logged.Requests < shortage.Counted*4/5 {
				thin++
			}
		}
		described := fmt.Sprintf("%s: %d counted, %d logged", api, shortage.Counted, shortage.Logged.Requests)
		switch {
		case !shortage.Lacks():
		case affected[api.Group]:
			lacking = append(lacking, described)
		default:
			harmless = append(harmless, described)
		}
	}
	switch complete := c.audit.State == snapshot.Complete; {
	case complete && len(lacking) > 0:
		c.audit.State, c.audit.Remedy, c.audit.Unread = snapshot.Partial, LogEverything, lacking
		c.audit.Detail = "lacks calls that the request counters show"
	case complete && thin >= 3 && 2*thin > busy:
		c.audit.State, c.audit.Remedy, c.audit.Unread = snapshot.Partial, LogEverything, harmless
		c.audit.Detail = "has fewer calls on most resources than the request counters show, as if an API server's log were missing"
	case complete && len(harmless) > 0:
		c.audit.Detail += "; lacks counted calls on " + snapshot.Count(len(harmless), "API") + " of groups that the target leaves alone"
	}
}

// cover puts the audit log and the counters together. Either one covers the callers, and the other is then left out.
func (c *callers) cover(all []snapshot.Coverage, prometheus []string) []snapshot.Coverage {
	audit, counters := c.audit, coverageOf(all, snapshot.SourceCounters)
	var doubts []string
	for _, calls := range c.unnamed {
		if calls.doubt != "" {
			doubts = append(doubts, calls.api.String()+": "+calls.doubt)
		}
	}
	if len(doubts) > 0 && counters.State != snapshot.Skipped {
		if counters.State == snapshot.Complete {
			counters.State, counters.Remedy = snapshot.Partial, NameCallers
		}
		counters.Detail += "; cannot tell who calls " + snapshot.Count(len(doubts), "version") + " that the target drops"
		counters.Unread = slices.Concat(counters.Unread, doubts)
	}

	showAudit, showCounters := true, true
	switch {
	case counters.State == snapshot.Complete:
		showAudit = audit.Sufficient()
		if audit.Remedy == LogEverything {
			counters.Detail += "; the audit log " + audit.Detail
			counters.Unread = audit.Unread
		}
	case audit.State == snapshot.Complete:
		showCounters = false
	case audit.State == snapshot.Skipped:
		// The gap is accepted. It is still worth a line where something could be done about it.
		showCounters = counters.State != snapshot.Skipped &&
			(len(doubts) > 0 || len(prometheus) > 0 || hasSource(all, snapshot.SourcePrometheus))
		counters.State = snapshot.Skipped
	}
	var covered []snapshot.Coverage
	for _, coverage := range all {
		switch {
		case coverage.Source == snapshot.SourceAudit && showAudit:
			covered = append(covered, audit)
		case coverage.Source == snapshot.SourceCounters && showCounters:
			covered = append(covered, counters)
		case coverage.Source != snapshot.SourceAudit && coverage.Source != snapshot.SourceCounters:
			covered = append(covered, coverage)
		}
	}
	return covered
}

func hasSource(all []snapshot.Coverage, source snapshot.Source) bool {
	return coverageOf(all, source).Source != ""
}

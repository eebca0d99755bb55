package diff

import (
	"slices"
	"time"

	"recorder/snapshot"
)

// Following is how sure it is that reads come from following discovery, and so will move by themselves.
type Following int

// The degrees of following, from the least sure.
const (
	// Pinned reads name their version.
	Pinned Following = iota
	// MayFollow is for reads that look as if they followed, by a client whose name many scripts share.
	MayFollow
	// Follows is for a program that reads whatever is offered.
	Follows
)

// Following judges the reads among one build's calls, each by what was offered at its time. Writes never follow.
func (c *Client) Following(calls snapshot.BuildCalls) Following {
	sweeps := c.sweeps[calls.Build]
	if len(sweeps) == 0 && !isAmong(c.Agent, browsingTools) {
		return Pinned
	}
	asOffered, inSweeps := true, true
	for _, day := range readDays(calls, c.since) {
		asOffered = asOffered && c.offers.FirstAt(calls.API, day.From) && c.offers.FirstAt(calls.API, day.To)
		// A day that is not timed may stand for many, and any sweep has to do for it.
		inSweeps = inSweeps && len(sweeps) > 0 && (!day.Timed() || sweeps.Has(day.From) && sweeps.Has(day.To))
	}
	switch {
	case asOffered && (isAmong(c.Agent, browsingTools) || inSweeps && IsGeneralTool(c.Agent)):
		return MayFollow
	case IsGeneralTool(c.Agent) || !inSweeps || !asOffered && !c.readsEveryVersion(calls):
		return Pinned
	case IsStockName(c.Agent):
		return MayFollow
	}
	return Follows
}

// readDays lists the days with a read at or after a time. The cluster's own counts make one day.
func readDays(calls snapshot.BuildCalls, since time.Time) []*snapshot.Day {
	all := calls.Days
	if len(all) == 0 {
		all = []snapshot.Day{{Period: calls.Period, Verbs: calls.Verbs}}
	}
	var days []*snapshot.Day
	for i := range all {
		if all[i].Verbs&snapshot.Reads != 0 && !all[i].To.Before(since) {
			days = append(days, &all[i])
		}
	}
	return days
}

// readsEveryVersion reports whether the API is one of all those that the build read because they were served.
// That shows only in the resources that have several versions, and one group of them could be chance.
func (c *Client) readsEveryVersion(last snapshot.BuildCalls) bool {
	surface := c.offers.at(last.To)
	read := map[snapshot.API]bool{}
	for _, calls := range c.Calls {
		read[calls.API] = read[calls.API] || calls.Build == last.Build && calls.Verbs&snapshot.Reads != 0
	}
	groups := map[string]bool{}
	for id, resource := range surface.Resources {
		served := resource.Served()
		unread := slices.DeleteFunc(resource.Served(), func(version string) bool { return read[id.At(version)] })
		switch {
		case len(served) < 2 || len(unread) == len(served):
		case len(unread) > 0:
			return false
		default:
			groups[id.Group] = true
		}
	}
	return surface.Serves(last.API) && len(groups) >= 2
}

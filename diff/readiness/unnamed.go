package readiness

import (
	"slices"
	"time"

	"recorder/diff"
	"recorder/snapshot"
)

// countedDays are counted calls on one API, oldest first.
type countedDays []*snapshot.CountedDay

// split gives the days that match, and the rest.
func (days countedDays) split(matches func(*snapshot.CountedDay) bool) (matching, rest countedDays) {
	for _, day := range days {
		if matches(day) {
			matching = append(matching, day)
		} else {
			rest = append(rest, day)
		}
	}
	return matching, rest
}

func (days countedDays) splitVerbs(verbs snapshot.Verbs) (matching, rest countedDays) {
	return days.split(func(day *snapshot.CountedDay) bool { return day.Verb&verbs != 0 })
}

// total has the period within which the calls were made.
func (days countedDays) total() (total snapshot.Total) {
	for _, day := range days {
		total = total.Plus(snapshot.Total{Period: day.Span(), Verbs: day.Verb, Outcomes: day.Outcomes, Requests: day.Requests})
	}
	return total
}

func (days countedDays) active() snapshot.Periods {
	var all []snapshot.Period
	for _, day := range days {
		all = append(all, day.Active()...)
	}
	return snapshot.Periods(nil).With(0, all...)
}

// lastWatch gives when a watch was last seen open, if ever, and how many were then.
func (days countedDays) lastWatch() (at time.Time, open int) {
	for _, day := range days {
		if day.Watched.After(at) {
			at, open = day.Watched, day.Open
		}
	}
	return at, open
}

// areInformers reports whether the lists and watches could all be those of informers, which watch after each list.
func (days countedDays) areInformers() bool {
	lists, _ := days.splitVerbs(snapshot.List)
	watches, _ := days.splitVerbs(snapshot.Watch)
	_, open := days.lastWatch()
	return len(watches) > 0 && lists.total().Requests <= watches.total().Requests+uint64(open)
}

// unnamedCalls is what is left of the counted calls on a version that goes, once all else has explained what it can.
type unnamedCalls struct {
	api snapshot.API
	// live have not been shown to have stopped.
	live countedDays
	// past have, or may be older than the window, and why says how that is known.
	past countedDays
	why  string
	// settled is set if a whole week has passed without them.
	settled bool
	// wait is the silence that live calls still need to be overdue, if they have a rhythm.
	wait time.Duration
	// overdue is set if they are, and nothing shows their caller at the successor.
	overdue bool
	// doubt is why the counters cannot tell whether a caller will break.
	doubt string
}

func (u *unnamedCalls) setAside(days, rest countedDays, why string) {
	if len(days) > 0 {
		u.past, u.why = append(u.past, days...), why
	}
	u.live = rest
}

// sift takes away, one kind at a time, the calls that something explains.
func (c *callers) sift(x *index, api snapshot.API, counted map[snapshot.API][]*snapshot.CountedDay) unnamedCalls {
	u := unnamedCalls{api: api, live: c.unlogged(api, counted[api])}
	if len(u.live) == 0 {
		return u
	}
	u.live = withoutFindings(x, api, u.live)
	u.dropControlPlane(x, c.offers)
	u.dropOld(x, c)
	if len(u.live) > 0 {
		u.dropMoved(x, counted)
	}
	return u
}

// unlogged leaves out the calls whose callers the log names. Those have findings of their own, exempt or not.
func (c *callers) unlogged(api snapshot.API, days countedDays) countedDays {
	complete := c.audit.State == snapshot.Complete
	claimed, _ := days.split(c.check.NearlyClaims)
	span, counted := diff.SumCounted(claimed)
	_, others := c.check.Logged(api, span)
	allLogged := complete || diff.Accounts(others, counted) && !c.check.Compare(api, claimed, true).Lacks()

	_, rest := days.split(func(day *snapshot.CountedDay) bool {
		switch claims := c.check.NearlyClaims(day); {
		case claims && day.Verb != snapshot.Watch:
			return allLogged
		case claims || complete:
			// A watch is logged when it begins, and a whole log may be a day old: its callers are taken to go on.
			_, near := c.check.Logged(api, day.Span().Widened(snapshot.MaxAge))
			return near.Verbs&day.Verb != 0
		}
		return false
	})
	return rest
}

// withoutFindings leaves out the calls that another rule blocks for, and those of the API server for a policy.
func withoutFindings(x *index, api snapshot.API, days countedDays) countedDays {
	_, days = days.splitVerbs(explainedSince(x, days.total().From, api))
	isParameters := func(referrer snapshot.Referrer) bool {
		return referrer.To.Path == snapshot.ParamKindPath && x.upgrade.apiOf(referrer.To.Type) == api
	}
	if _, open := days.lastWatch(); open <= 1 && days.areInformers() && slices.ContainsFunc(x.Evidence.Scan.Referrers, isParameters) {
		_, days = days.splitVerbs(snapshot.List | snapshot.Watch)
	}
	return days
}

// dropControlPlane leaves out the calls that the control plane may have made. The garbage collector reads, patches and
// deletes whatever is offered first, and other controllers write built-in resources too. A client may hide among them.
func (u *unnamedCalls) dropControlPlane(x *index, offers *diff.Offers) {
	custom := x.Now.Resources[u.api.ResourceID()].CRD != nil
	firstNow := x.Now.OfferedFirst(u.api.ResourceID()) == u.api.Version
	// A write that left its mark on an object has a finding there, which may be exempt.
	certain := custom && !isWrittenAt(x, u.api)
	var alike countedDays
	alike, u.live = u.live.split(func(day *snapshot.CountedDay) bool {
		creates := certain && day.Verb&(snapshot.Create|snapshot.Update) != 0
		return !creates && (firstNow || offers.FirstAt(u.api, day.From))
	})
	switch {
	case len(alike) > 0 && firstNow:
		u.doubt = "it is offered first, where the control plane's calls look like anyone's"
	case isRecent(x, alike):
		u.doubt = "it was offered first within the last week, where the control plane's calls look like anyone's"
	}
}

func isWrittenAt(x *index, api snapshot.API) bool {
	for object := range x.objects.all {
		if object.resource == api.ResourceID() && slices.Contains(object.versions(), api.GroupVersion()) {
			return true
		}
	}
	return false
}

// isRecent reports whether a weekly job may still be among some calls.
func isRecent(x *index, days countedDays) bool {
	watched := x.Evidence.Counts.Coverage.Watched().Since(days.total().To)
	return len(days) > 0 && !snapshot.ContinuityOf(watched, x.Evidence.Window).Complete()
}

// dropOld sets aside calls from before the first sample, if callers have been covered since and the calls may be older than the window.
func (u *unnamedCalls) dropOld(x *index, c *callers) {
	old, rest := u.live.split(func(day *snapshot.CountedDay) bool {
		mayBeOlder := day.Earliest.Before(x.Evidence.Window.From) && !isRecent(x, countedDays{day})
		return day.Undated && (mayBeOlder || c.audit.State == snapshot.Complete)
	})
	u.setAside(old, rest, "Called since an API server started, but not in the time that is covered.")
}

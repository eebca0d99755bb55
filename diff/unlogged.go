package diff

import (
	"slices"
	"time"

	"recorder/snapshot"
)

// LogCheck holds counted calls against an audit log.
type LogCheck struct {
	calls map[snapshot.API][]*snapshot.Calls
	// claimed is the time in which the log should have every call, and filtered the part that a user vouched for.
	claimed, filtered snapshot.Periods
}

// NewLogCheck takes a tally that may be nil.
func NewLogCheck(evidence *snapshot.Evidence) LogCheck {
	check := LogCheck{calls: map[snapshot.API][]*snapshot.Calls{}}
	if evidence.Tally == nil || evidence.Counts == nil {
		return check
	}
	logs := evidence.Tally.Coverage
	// Logged calls are loaded from the start of the window.
	check.claimed, check.filtered = logs.Watched().Without(logs.Damaged...).Since(evidence.Window.From), logs.Vouched
	for calls := range evidence.Tally.All() {
		if !calls.Summed {
			check.calls[calls.API] = append(check.calls[calls.API], calls)
		}
	}
	if sums := evidence.Tally.Sums; sums != nil {
		for calls := range sums.All() {
			check.calls[calls.API] = append(check.calls[calls.API], calls)
		}
	}
	return check
}

// Claims reports whether the log claims all the time in which some counted calls can have been made.
func (c LogCheck) Claims(day *snapshot.CountedDay) bool { return c.claims(day, 0) }

// NearlyClaims also takes a log that ends just before the sample, as that of a quiet API server does.
// Such a log can explain the calls that it holds, and proves nothing by those that it lacks.
func (c LogCheck) NearlyClaims(day *snapshot.CountedDay) bool { return c.claims(day, time.Minute) }

func (c LogCheck) claims(day *snapshot.CountedDay, quietEnd time.Duration) bool {
	const startUp = 2 * time.Minute // an API server answers nothing at first
	span := day.Span()
	return slices.ContainsFunc(c.claimed, func(claimed snapshot.Period) bool {
		if day.Undated {
			claimed.From = claimed.From.Add(-startUp)
		}
		claimed.To = claimed.To.Add(quietEnd)
		return claimed.Holds(span)
	})
}

// Logged sums the logged calls on an API on the days that touch a period: all of them, and those of clients other than recorder.
func (c LogCheck) Logged(api snapshot.API, period snapshot.Period) (all, others snapshot.Total) {
	for _, calls := range c.calls[api] {
		for i := range calls.Days {
			day := &calls.Days[i]
			// A request that is refused for want of rights is never counted. The margin allows for two clocks.
			if !day.Overlaps(period.Widened(time.Minute)) || day.Outcomes == snapshot.Refused {
				continue
			}
			total := snapshot.Total{Period: day.Period, Verbs: day.Verbs}
			total.Requests, total.Estimated = day.Requests.Count()
			all = all.Plus(total)
			if calls.Build.Client().Agent != snapshot.OwnAgent {
				others = others.Plus(total)
			}
		}
	}
	return all, others
}

// SumCounted gives the period within which some calls were made, and their number.
// It leaves out watches, which are counted when they end and logged as they begin.
func SumCounted(days []*snapshot.CountedDay) (span snapshot.Period, requests uint64) {
	for _, day := range days {
		if day.Verb != snapshot.Watch {
			span, requests = span.Join(day.Span()), requests+day.Requests
		}
	}
	return span, requests
}

// Accounts reports whether logged calls are as many as those counted, within the error of a large count.
func Accounts(logged snapshot.Total, counted uint64) bool {
	return logged.Requests >= counted || logged.Estimated && logged.Requests >= counted-counted/10
}

// Shortage is how the log compares with the counters on one API, in the time that it claims.
type Shortage struct {
	Counted uint64
	Logged  snapshot.Total
	// BlankDay is set if a day had counted calls and not one logged.
	BlankDay bool
}

// Lacks reports whether the log lacks calls.
func (s Shortage) Lacks() bool { return s.BlankDay || !Accounts(s.Logged, s.Counted) }

// Compare checks the days that the log claims. A log that a user vouched for may hold
// only the versions that go, so for that time it checks no others.
func (c LogCheck) Compare(api snapshot.API, days []*snapshot.CountedDay, goes bool) Shortage {
	claimed := slices.DeleteFunc(slices.Clone(days), func(day *snapshot.CountedDay) bool {
		return day.Verb == snapshot.Watch || !c.Claims(day) || !goes && len(c.filtered.Within(day.Span())) > 0
	})
	if len(claimed) == 0 {
		return Shortage{}
	}
	span, counted := SumCounted(claimed)
	shortage := Shortage{Counted: counted}
	shortage.Logged, _ = c.Logged(api, span)
	shortage.BlankDay = slices.ContainsFunc(claimed, func(day *snapshot.CountedDay) bool {
		logged, _ := c.Logged(api, day.Span())
		return logged.Requests == 0
	})
	return shortage
}

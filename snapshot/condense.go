package snapshot

import (
	"slices"
	"sort"
	"time"
)

// Condense makes one entry stand for the days that end before a time. It keeps their total, and the longest gap between their calls.
func (c *Calls) Condense(before time.Time) {
	old := Calls{Days: c.Days[:sort.Search(len(c.Days), func(i int) bool { return !c.Days[i].To.Before(before) })]}
	if len(old.Days) < 2 {
		return
	}
	all := old.Total(time.Time{}).AsDay()
	var periods Periods
	last := all.From
	for i := range old.Days {
		all.Lull, periods = max(all.Lull, old.Days[i].Lull), old.Days[i].AppendKnown(periods[:0])
		for _, period := range periods {
			all.Lull, last = max(all.Lull, period.From.Sub(last)), period.To
		}
	}
	c.EarlySuccess = c.AnsweredBy()
	c.Days = slices.Replace(c.Days, 0, len(old.Days), all)
}

// AddUp adds days that c does not hold yet to its one entry.
func (c *Calls) AddUp(other *Calls) {
	total, rest := c.Total(time.Time{}).Plus(other.Total(time.Time{})), *other
	c.EarlySuccess, rest.EarlySuccess = c.AnsweredBy(), other.AnsweredBy()
	c.Days, rest.Days = append(c.Days[:0], total.AsDay()), nil
	c.Merge(&rest)
}

// AddSummed is for a row of which only the total matters. Its days, which must be new to it, go to
// its API's row of Sums, which is returned.
func (t *Tally) AddSummed(row *Calls) *Calls {
	calls := t.Of(row.Build, row.API)
	calls.AddUp(row)
	calls.Summed = true

	if t.Sums == nil {
		t.Sums = &Tally{}
	}
	sums := t.Sums.Of(Build{}, row.API)
	for i := range row.Days {
		day := &row.Days[i]
		if day.Outcomes == Refused {
			continue
		}
		sum := sums.day(day.From)
		requests, estimated := day.Requests.Count()
		sum.Requests = SealedRequests(sum.Requests.sealed+requests, sum.Requests.estimated || estimated)
		sum.Period, sum.Verbs, sum.Outcomes = sum.Join(day.Period), sum.Verbs|day.Verbs, sum.Outcomes|day.Outcomes
	}
	return sums
}

package diff

import (
	"slices"
	"time"

	"recorder/snapshot"
)

// sweepsByBuild keeps builds apart, since one account may run a backup tool and an old job under one name.
func (c *Client) sweepsByBuild(most int) map[snapshot.Build]snapshot.Periods {
	if len(c.Calls) < most {
		return nil
	}
	byBuild := map[snapshot.Build][]snapshot.BuildCalls{}
	for _, calls := range c.Calls {
		byBuild[calls.Build] = append(byBuild[calls.Build], calls)
	}
	sweeps := map[snapshot.Build]snapshot.Periods{}
	for build, calls := range byBuild {
		if len(calls) >= most {
			sweeps[build] = c.sweepsIn(calls, most)
		}
	}
	return sweeps
}

// sweepsIn finds the times at which calls read at least so many resources, each at the version then offered first.
func (c *Client) sweepsIn(all []snapshot.BuildCalls, most int) snapshot.Periods {
	resources, lastRead := map[int]int{}, map[int]snapshot.ResourceID{}
	reads := map[int][]*snapshot.Day{}
	for _, calls := range all {
		for _, day := range readDays(calls, c.since) {
			if !c.offers.FirstAt(calls.API, day.From) && !c.offers.FirstAt(calls.API, day.To) {
				continue
			}
			last := snapshot.DayNumber(day.To)
			reads[last] = append(reads[last], day)
			// A sweep may run past midnight, so a read counts for the days beside its own too.
			for number := snapshot.DayNumber(day.From) - 1; number <= last+1; number++ {
				if lastRead[number] != calls.API.ResourceID() { // the calls of one resource stand together
					lastRead[number] = calls.API.ResourceID()
					resources[number]++
				}
			}
		}
	}
	var sweeps snapshot.Periods
	for number, days := range reads {
		if resources[number] >= most {
			sweeps = append(sweeps, bulkOf(days, most/4))
		}
	}
	return sweeps.Joined(0)
}

// bulkOf is the time in which the reads of one day were made, but for so many strays at each end.
// It is zero if they could all be strays.
func bulkOf(days []*snapshot.Day, strays int) snapshot.Period {
	if len(days) <= 2*strays {
		return snapshot.Period{}
	}
	slices.SortFunc(days, func(a, b *snapshot.Day) int { return a.From.Compare(b.From) })
	from := days[strays].From
	slices.SortFunc(days, func(a, b *snapshot.Day) int { return b.To.Compare(a.To) })
	bulk := snapshot.Period{From: from, To: days[strays].To}
	// The margin takes in the ends of a slow sweep.
	return bulk.Widened(max(time.Hour, bulk.Duration()/4))
}

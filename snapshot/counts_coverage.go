package snapshot

import (
	"slices"
	"time"
)

// CountsCoverage is the time that request counters account for, and how many API servers there were.
type CountsCoverage struct {
	// Lives run from the start of each server that was sampled directly to its last sample.
	// A counter forgets nothing, so a life has no holes. They may overlap.
	Lives []Period `json:"lives,omitempty"`
	// Scraped[n] is when a Prometheus had samples of more than n servers, and no target that was down.
	Scraped []Periods `json:"scraped,omitempty"`
	// Census is in order.
	Census []Census `json:"census,omitempty"`
	// Forgotten is the time before which calls were dropped or lost, so that a life claims nothing there.
	Forgotten time.Time `json:"forgotten,omitzero"`
}

// Census is a time in which every count of the API servers came out the same.
type Census struct {
	Period
	Servers int `json:"servers"`
}

func (c *CountsCoverage) countServers(at time.Time, servers int) {
	last := len(c.Census) - 1
	switch {
	case servers == 0, last >= 0 && !at.After(c.Census[last].To):
	case last >= 0 && c.Census[last].Servers == servers:
		c.Census[last].To = at
	default:
		c.Census = append(c.Census, Census{Period{From: at, To: at}, servers})
	}
}

func (c *CountsCoverage) addLife(life Period) {
	for i, known := range c.Lives {
		if SameStart(known.From, life.From) {
			c.Lives[i].To = later(known.To, life.To)
			return
		}
	}
	c.Lives = append(c.Lives, life)
}

// merge leaves the census alone: only a round takes one.
func (c *CountsCoverage) merge(other CountsCoverage) {
	for _, life := range other.Lives {
		c.addLife(life)
	}
	for n, periods := range other.Scraped {
		if n == len(c.Scraped) {
			c.Scraped = append(c.Scraped, nil)
		}
		c.Scraped[n] = c.Scraped[n].WithLife(periods...)
	}
}

// Servers is the newest count of the API servers, or zero.
func (c CountsCoverage) Servers() int {
	if len(c.Census) == 0 {
		return 0
	}
	return c.Census[len(c.Census)-1].Servers
}

// Seen is when at least a number of servers were sampled, directly or by a Prometheus.
func (c CountsCoverage) Seen(servers int) Periods {
	var seen []Period
	if servers <= len(c.Scraped) {
		seen = slices.Clone(c.Scraped[servers-1])
	}
	// Wherever enough lives overlap, the youngest of them starts the overlap.
	for _, youngest := range c.Lives {
		var ends []time.Time
		for _, life := range c.Lives {
			if life.Holds(Period{From: youngest.From, To: youngest.From}) {
				ends = append(ends, life.To)
			}
		}
		if slices.SortFunc(ends, time.Time.Compare); len(ends) >= servers {
			seen = append(seen, Periods{{From: youngest.From, To: ends[len(ends)-servers]}}.Since(c.Forgotten)...)
		}
	}
	return Periods(nil).With(0, seen...)
}

// Watched is the time in which a call to any API server would have been seen. A count of the
// servers holds back to the one before it and on to the next, and the higher of the two applies.
// Where they were never counted, only a Prometheus can know that it has them all.
func (c CountsCoverage) Watched() Periods {
	if len(c.Census) == 0 {
		if len(c.Scraped) == 0 {
			return nil
		}
		return c.Scraped[0].With(LongestSilence)
	}
	anyServer := c.Seen(1)
	seen, watched := map[int]Periods{1: anyServer}, anyServer
	for i, census := range c.Census {
		reach := anyServer.Span()
		if i > 0 {
			reach.From = c.Census[i-1].To
		}
		if i+1 < len(c.Census) {
			reach.To = c.Census[i+1].From
		}
		if _, known := seen[census.Servers]; !known {
			seen[census.Servers] = c.Seen(census.Servers)
		}
		watched = watched.Without(anyServer.Within(reach).Without(seen[census.Servers]...)...)
	}
	return watched.With(LongestSilence)
}

// Since returns a copy without the time before start. A life keeps its start, which names its server.
func (c CountsCoverage) Since(start time.Time) CountsCoverage {
	kept := CountsCoverage{
		Lives:  slices.DeleteFunc(slices.Clone(c.Lives), func(life Period) bool { return life.To.Before(start) }),
		Census: slices.Clone(c.Census), Forgotten: later(c.Forgotten, start),
	}
	for len(kept.Census) > 1 && kept.Census[1].From.Before(start) {
		kept.Census = kept.Census[1:]
	}
	for _, periods := range c.Scraped {
		kept.Scraped = append(kept.Scraped, periods.Since(start))
	}
	return kept
}

package snapshot

import (
	"slices"
	"sort"
	"time"
)

// maxTouched bounds the objects remembered for one build and API.
const maxTouched = 500

// Calls is what one build asked of one API. Every part merges by minimum, maximum
// or union, so stages, retries and overlapping logs do no harm.
type Calls struct {
	Build Build
	API   API
	// Deprecated is set if the API server marked a call as deprecated.
	Deprecated bool
	// Days are in order, one for each UTC day with a call.
	Days []Day
	// Touched are the objects called on by name, in order. They are kept only for
	// versions that can go: deprecated, not yet GA, or not built in.
	Touched []Touch
	// MoreTouched is set if Touched had no room for all.
	MoreTouched bool
}

// Day is the calls of one UTC day. Its period runs from the first to the last.
type Day struct {
	Period
	Verbs    Verbs
	Outcomes Outcomes
	Requests Requests
}

// Touch is the calls on one object. A create that names none, such as a review, has an empty name.
type Touch struct {
	ObjectName
	Verbs Verbs
	Last  time.Time
}

// DayNumber counts UTC days from 1970.
func DayNumber(t time.Time) int { return int(t.Unix() / (24 * 60 * 60)) }

// Add counts one stage of a request.
func (c *Calls) Add(id RequestID, received time.Time, verb Verbs, outcome Outcomes) {
	day := c.day(received)
	switch {
	case day.IsZero():
		day.Period = Period{From: received, To: received}
	case received.After(day.To):
		day.To = received
	case received.Before(day.From):
		day.From = received
	}
	day.Verbs |= verb
	day.Outcomes |= outcome
	day.Requests.Add(id)
}

// Touch remembers a call on one object. Past the bound it keeps the names that
// sort first, which is the same choice in any order of arrival.
func (c *Calls) Touch(touch Touch) {
	at, found := slices.BinarySearchFunc(c.Touched, touch.ObjectName, Touch.Compare)
	if !found {
		c.Touched = slices.Insert(c.Touched, at, touch)
		if len(c.Touched) > maxTouched {
			c.Touched, c.MoreTouched = c.Touched[:maxTouched], true
		}
		return
	}
	known := &c.Touched[at]
	known.Verbs |= touch.Verbs
	if touch.Last.After(known.Last) {
		known.Last = touch.Last
	}
}

// Merge adds other's calls to c.
func (c *Calls) Merge(other *Calls) {
	c.Deprecated = c.Deprecated || other.Deprecated
	c.MoreTouched = c.MoreTouched || other.MoreTouched
	for _, from := range other.Days {
		c.day(from.From).merge(from)
	}
	for _, touch := range other.Touched {
		c.Touch(touch)
	}
}

// Total is the sum of some days.
type Total struct {
	Period
	Verbs     Verbs
	Outcomes  Outcomes
	Requests  uint64
	Estimated bool
}

// Total sums the days that have a call at or after since.
func (c *Calls) Total(since time.Time) Total {
	var total Total
	for i := range c.Days {
		day := &c.Days[i]
		if day.To.Before(since) {
			continue
		}
		count, estimated := day.Requests.Count()
		if total.Requests == 0 {
			total.From = day.From
		}
		total.To = day.To
		total.Verbs |= day.Verbs
		total.Outcomes |= day.Outcomes
		total.Requests += count
		total.Estimated = total.Estimated || estimated
	}
	return total
}

// Plus sums two totals of different requests.
func (t Total) Plus(other Total) Total {
	return Total{
		Period:    t.Join(other.Period),
		Verbs:     t.Verbs | other.Verbs,
		Outcomes:  t.Outcomes | other.Outcomes,
		Requests:  t.Requests + other.Requests,
		Estimated: t.Estimated || other.Estimated,
	}
}

// day returns the day that holds t. A new one is empty, and the caller must give it a period.
func (c *Calls) day(t time.Time) *Day {
	number := DayNumber(t)
	if last := len(c.Days) - 1; last >= 0 && DayNumber(c.Days[last].From) == number {
		return &c.Days[last] // logs mostly run forwards
	}
	at, found := sort.Find(len(c.Days), func(i int) int { return number - DayNumber(c.Days[i].From) })
	if !found {
		c.Days = slices.Insert(c.Days, at, Day{})
	}
	return &c.Days[at]
}

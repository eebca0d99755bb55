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
	// MoreTouched is set if Touched could not hold them all.
	MoreTouched bool
	// Listed are the namespaces of the calls on whole collections, in order, kept as Touched is.
	// They have no name, and the empty namespace stands for all.
	Listed []Touch
	// Summed is set if one entry stands for all the days, and Tally.Sums has their share of each.
	Summed bool
	// EarlySuccess is what AnsweredBy gave before days were put together.
	EarlySuccess time.Time
}

// Day is the calls of one UTC day. Its period runs from the first to the last.
type Day struct {
	Period
	Verbs    Verbs
	Outcomes Outcomes
	// Slots are the five minutes in which a call was received. A history keeps them only for versions
	// that can go and for recorder's own agent, for at least 60 days. A day from format 1 has none. See Timed.
	Slots Slots
	Successes
	Requests Requests
	// Lull is set only on an entry that stands for several days: the longest that it went without a call.
	Lull time.Duration
}

// Successes are when the last call, and the last write, that were Answered were received. Each is
// zero if there was none, and on a day from format 1, whose Answered may stand for Failed too.
type Successes struct {
	LastSuccess time.Time
	LastWrite   time.Time
}

func (s Successes) join(other Successes) Successes {
	return Successes{LastSuccess: later(s.LastSuccess, other.LastSuccess), LastWrite: later(s.LastWrite, other.LastWrite)}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// earlier takes the zero time for none.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// Touch is the calls on one object. A create that names none, such as a review, has an empty name.
type Touch struct {
	ObjectName
	Verbs Verbs
	Last  time.Time
}

const secondsPerDay = 24 * 60 * 60

// DayNumber counts UTC days from 1970.
func DayNumber(t time.Time) int { return int(t.Unix() / secondsPerDay) }

// Midnight is when the day of that number starts.
func Midnight(day int) time.Time { return time.Unix(int64(day)*secondsPerDay, 0).UTC() }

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
	day.Slots.Mark(received)
	if outcome&Answered != 0 {
		day.LastSuccess = later(day.LastSuccess, received)
		if verb&Writes != 0 {
			day.LastWrite = later(day.LastWrite, received)
		}
	}
}

// Touch remembers a call on one object. Past the bound it keeps the names that
// sort first, which is the same choice in any order of arrival.
func (c *Calls) Touch(touch Touch) {
	c.Touched = withTouch(c.Touched, touch)
	if len(c.Touched) > maxTouched {
		c.Touched, c.MoreTouched = c.Touched[:maxTouched], true
	}
}

// List remembers a call on the collection of one namespace, or of all if that is empty.
// Past the bound, the namespaces that sort last count as all.
func (c *Calls) List(namespace string, verbs Verbs, last time.Time) {
	c.Listed = withTouch(c.Listed, Touch{Namespace: namespace, Verbs: verbs, Last: last})
	if len(c.Listed) > maxTouched {
		dropped := c.Listed[maxTouched]
		c.Listed = c.Listed[:maxTouched]
		c.List("", dropped.Verbs, dropped.Last)
	}
}

// AssumeListedAll makes up for a source that does not tell the namespaces of calls on collections,
// so that merging it with one that does leaves no namespace out.
func (c *Calls) AssumeListedAll() {
	for i := range c.Days {
		if verbs := c.Days[i].Verbs & OnCollections; verbs != 0 {
			c.List("", verbs, c.Days[i].To)
		}
	}
}

func withTouch(touches []Touch, touch Touch) []Touch {
	at, found := slices.BinarySearchFunc(touches, touch.ObjectName, Touch.Compare)
	if !found {
		return slices.Insert(touches, at, touch)
	}
	touches[at].Verbs |= touch.Verbs
	touches[at].Last = later(touches[at].Last, touch.Last)
	return touches
}

// Merge adds other's calls to c.
func (c *Calls) Merge(other *Calls) {
	c.Deprecated = c.Deprecated || other.Deprecated
	c.MoreTouched = c.MoreTouched || other.MoreTouched
	c.Summed, c.EarlySuccess = c.Summed || other.Summed, earlier(c.EarlySuccess, other.EarlySuccess)
	for i := range other.Days {
		c.day(other.Days[i].From).merge(&other.Days[i])
	}
	for _, touch := range other.Touched {
		c.Touch(touch)
	}
	for _, listed := range other.Listed {
		c.List(listed.Namespace, listed.Verbs, listed.Last)
	}
}

// AnsweredBy is the earliest time that is known to have had a successful call, or zero.
func (c *Calls) AnsweredBy() time.Time {
	for i := range c.Days {
		if success := c.Days[i].LastSuccess; !success.IsZero() {
			return earlier(c.EarlySuccess, success)
		}
	}
	return c.EarlySuccess
}

// Total is the sum of some days.
type Total struct {
	Period
	Successes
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
		total.To = later(total.To, day.To) // an entry that stands for several days may outlast the next
		total.Successes = total.join(day.Successes)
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
		Successes: t.join(other.Successes),
		Verbs:     t.Verbs | other.Verbs,
		Outcomes:  t.Outcomes | other.Outcomes,
		Requests:  t.Requests + other.Requests,
		Estimated: t.Estimated || other.Estimated,
	}
}

// AsDay makes one entry of Calls.Days stand for all the days of the total. It is not Timed.
func (t Total) AsDay() Day {
	return Day{
		Period:    t.Period,
		Verbs:     t.Verbs,
		Outcomes:  t.Outcomes,
		Successes: t.Successes,
		Requests:  SealedRequests(t.Requests, t.Estimated),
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

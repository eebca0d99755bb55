package snapshot

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// CoarsestStep is the longest time between two samples across which a watch is taken to have stayed open.
const CoarsestStep = time.Hour

// Counts is what request counters showed: calls with no caller's name, and the time covered.
// The zero Counts is empty and ready to use.
type Counts struct {
	Coverage CountsCoverage
	// Processes are the API servers that were sampled, one for each start.
	Processes []Process
	// Only, if it is not nil, holds the resources that these counts are about. Nothing is known of the others.
	Only map[ResourceID]bool

	days map[countedKey]*CountedDay
}

// Process is one API server from its start to its end.
type Process struct {
	// Since is when it was first sampled, and Last is its newest sample.
	Since time.Time `json:"since"`
	Last  Sample    `json:"last"`
	// Undated hold the calls that it had counted before anything sampled it.
	Undated []Sample `json:"undated,omitempty"`
}

// CountedDay is the calls with one verb on one API that the samples of one UTC day brought to light.
type CountedDay struct {
	API  API
	Verb Verbs
	// Period runs from the first sample that showed a call to the last.
	Period
	// Earliest is the time of the sample before: no call was made earlier. It is zero if that is not known.
	Earliest time.Time
	// Undated is set for calls from before a server's first sample, which may be as old as the server.
	Undated  bool
	Slots    Slots
	Outcomes Outcomes
	// Requests leaves out the watches that are still open.
	Requests uint64
	// Watched is when a watch was last seen open, and Open is how many one server had then.
	Watched time.Time
	Open    int
	// Opened is when the number of open watches last rose.
	Opened time.Time
}

// Span is the time within which all the calls were made.
func (d *CountedDay) Span() Period { return Period{From: d.Earliest, To: d.To} }

// Active returns the runs of slots in which a call came to light, or else the first and the last time.
func (d *CountedDay) Active() Periods {
	if day := (Day{Period: d.Period, Slots: d.Slots}); day.Timed() {
		return day.Active()
	}
	return Periods(nil).With(0, Period{From: d.From, To: d.From}, Period{From: d.To, To: d.To})
}

// join takes in all but the number of requests, which may or may not be the same ones.
func (d *CountedDay) join(other *CountedDay) {
	if d.IsZero() || other.Earliest.Before(d.Earliest) {
		d.Earliest = other.Earliest
	}
	if order := cmp.Or(other.Watched.Compare(d.Watched), cmp.Compare(other.Open, d.Open)); order > 0 {
		d.Watched, d.Open = other.Watched, other.Open
	}
	d.Period, d.Opened = d.Join(other.Period), later(d.Opened, other.Opened)
	d.Slots.merge(&other.Slots)
	d.Outcomes |= other.Outcomes
}

type countedKey struct {
	day  int
	api  API
	verb Verbs
}

func (c *Counts) dayOf(like *CountedDay) *CountedDay {
	key := countedKey{DayNumber(like.To), like.API, like.Verb}
	if c.days[key] == nil {
		if c.days == nil {
			c.days = map[countedKey]*CountedDay{}
		}
		c.days[key] = &CountedDay{API: like.API, Verb: like.Verb}
	}
	return c.days[key]
}

func (c *Counts) isAbout(api API) bool { return c.Only == nil || c.Only[api.ResourceID()] }

// Note takes in how one counter of one server went from one sample to the next.
func (c *Counts) Note(before, after Counter, between Period) {
	requests := after.Requests - min(before.Requests, after.Requests)
	if requests == 0 && after.Open == 0 || !c.isAbout(after.API) {
		return
	}
	seen := CountedDay{
		API: after.API, Verb: after.Verb, Outcomes: after.Outcome,
		From: between.To, To: between.To, Earliest: between.From,
	}
	if after.Open > 0 {
		seen.Watched, seen.Open = between.To, after.Open
	}
	if after.Open > before.Open && between.Duration() > 0 {
		seen.Opened = between.To
	}
	if after.Open > 0 && before.Open > 0 && between.Duration() <= CoarsestStep {
		seen.From = later(between.From, Midnight(DayNumber(between.To)))
	}
	for slot := seen.From.Truncate(SlotLength); !slot.After(seen.To); slot = slot.Add(SlotLength) {
		seen.Slots.Mark(slot)
	}
	day := c.dayOf(&seen)
	day.join(&seen)
	day.Requests += requests
}

// Add takes in a round of samples. A sample that is no newer than its server's last changes nothing.
func (c *Counts) Add(round Round) {
	c.Coverage.countServers(round.Time, round.Servers)
	for _, sample := range round.Samples {
		c.Coverage.addLife(Period{From: sample.Started, To: sample.Time})
		process := c.process(sample.Started)
		if process == nil {
			c.addFirst(sample)
			continue
		}
		if !sample.Time.After(process.Last.Time) {
			continue
		}
		for _, counter := range sample.Counters {
			c.Note(process.Last.counter(counter.CounterKey), counter, Period{From: process.Last.Time, To: sample.Time})
		}
		sample.Started = process.Last.Started
		process.Last = sample
	}
}

func (c *Counts) addFirst(sample Sample) {
	for _, counter := range sample.Counters {
		c.Note(counter, counter, Period{From: sample.Time, To: sample.Time}) // only open watches are known to be of now
	}
	c.Processes = append(c.Processes, Process{Since: sample.Time, Last: sample, Undated: []Sample{sample}})
	c.dropWhatIsDatedElsewhere()
}

func (c *Counts) process(started time.Time) *Process {
	for i := range c.Processes {
		if SameStart(c.Processes[i].Last.Started, started) {
			return &c.Processes[i]
		}
	}
	return nil
}

// Merge adds what another reader saw of the same servers. Merging it again changes nothing.
func (c *Counts) Merge(other *Counts) {
	c.Coverage.merge(other.Coverage)
	if other.Only != nil {
		c.Only = other.Only
	}
	for _, day := range other.days {
		c.MergeDay(day)
	}
	for _, process := range other.Processes {
		if known := c.process(process.Last.Started); known != nil {
			*known = mergeProcesses(*known, process)
		} else {
			c.Processes = append(c.Processes, process)
		}
	}
	c.dropWhatIsDatedElsewhere()
}

// MergeDay adds another reader's day. Both saw the same calls, so the higher count holds.
func (c *Counts) MergeDay(other *CountedDay) {
	day := c.dayOf(other)
	day.join(other)
	day.Requests = max(day.Requests, other.Requests)
}

// mergeProcesses lets the reader that began first date the calls that the other found already counted.
func mergeProcesses(first, second Process) Process {
	started := first.Last.Started
	if second.Since.Before(first.Since) {
		first, second = second, first
	}
	merged := Process{Since: first.Since, Undated: slices.Clone(first.Undated)}
	for _, sample := range second.Undated {
		// With no start time the counters may have been reset, so only the times can be compared.
		if started.IsZero() && !sample.Time.After(first.Last.Time) {
			continue
		}
		sample = sample.beyond(first.Last)
		if len(sample.Counters) > 0 {
			merged.Undated = append(merged.Undated, sample)
		}
	}
	older, newer := first.Last, second.Last
	if newer.Time.Before(older.Time) {
		older, newer = newer, older
	}
	merged.Last = Sample{Started: started, Time: newer.Time, Counters: slices.Clone(newer.Counters)}
	if !started.IsZero() { // a Prometheus may leave series out
		for _, counter := range older.Counters {
			merged.Last.Counters = append(merged.Last.Counters, Counter{CounterKey: counter.CounterKey, Requests: counter.Requests})
		}
		merged.Last.Counters = HighestCounters(merged.Last.Counters)
	}
	return merged
}

// dropWhatIsDatedElsewhere lets a Prometheus that keeps no start times answer for the undated
// calls of any server that ran in its time, as far as its own counters go.
func (c *Counts) dropWhatIsDatedElsewhere() {
	scraped := c.process(time.Time{})
	if scraped == nil {
		return
	}
	for i := range c.Processes {
		process := &c.Processes[i]
		process.Undated = slices.Clone(process.Undated)
		for j, sample := range process.Undated {
			if process != scraped && sample.Started.Before(scraped.Last.Time) && sample.Time.After(scraped.Since) {
				process.Undated[j] = sample.beyond(scraped.Last)
			}
		}
	}
}

// Dated lists the days in no order. It leaves out the undated calls, which the processes hold.
func (c *Counts) Dated() []*CountedDay { return slices.Collect(maps.Values(c.days)) }

// ByAPI gives the days with a call at or after a time, undated calls too, oldest first.
func (c *Counts) ByAPI(since time.Time) map[API][]*CountedDay {
	all := map[API][]*CountedDay{}
	if c == nil {
		return all
	}
	for _, day := range slices.Concat(c.Dated(), c.undated()) {
		if !day.To.Before(since) && c.isAbout(day.API) {
			all[day.API] = append(all[day.API], day)
		}
	}
	for _, days := range all {
		slices.SortFunc(days, func(a, b *CountedDay) int {
			return cmp.Or(a.To.Compare(b.To), cmp.Compare(a.Verb, b.Verb), a.Earliest.Compare(b.Earliest))
		})
	}
	return all
}

func (c *Counts) undated() (days []*CountedDay) {
	for _, process := range c.Processes {
		for _, sample := range process.Undated {
			for _, counter := range sample.Counters {
				if counter.Requests > 0 {
					days = append(days, &CountedDay{
						API: counter.API, Verb: counter.Verb, Outcomes: counter.Outcome, Requests: counter.Requests,
						From: sample.Time, To: sample.Time, Earliest: sample.Started, Undated: true,
					})
				}
			}
		}
	}
	return days
}

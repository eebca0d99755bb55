package snapshot

import (
	"cmp"
	"slices"
	"time"
)

// CounterKey names one request counter of an API server.
type CounterKey struct {
	API
	Verb    Verbs    `json:"verb"`
	Outcome Outcomes `json:"outcome"`
}

func (k CounterKey) compare(other CounterKey) int {
	return cmp.Or(k.CompareNames(other.API), cmp.Compare(k.Verb, other.Verb), cmp.Compare(k.Outcome, other.Outcome))
}

// WatchesOf is the counter that holds an API's open watches.
func WatchesOf(api API) CounterKey { return CounterKey{API: api, Verb: Watch, Outcome: Answered} }

// Counter is the requests that have finished since an API server started, and the watches that are open.
type Counter struct {
	CounterKey
	Requests uint64 `json:"requests,omitempty"`
	Open     int    `json:"open,omitempty"`
}

// Sample is one reading of one API server's counters.
type Sample struct {
	// Started tells servers and restarts apart. It is zero for a Prometheus that does not keep it.
	Started time.Time `json:"started,omitzero"`
	Time    time.Time `json:"time"`
	// Counters are in order, with no key twice. Use SumCounters.
	Counters []Counter `json:"counters,omitempty"`
}

// SumCounters orders counters, adds up those of one key, and drops those at zero.
func SumCounters(counters []Counter) []Counter {
	return combineCounters(counters, func(sum *Counter, next Counter) {
		sum.Requests += next.Requests
		sum.Open += next.Open
	})
}

// HighestCounters orders counters, and keeps the highest of each key.
func HighestCounters(counters []Counter) []Counter {
	return combineCounters(counters, func(highest *Counter, next Counter) {
		highest.Requests, highest.Open = max(highest.Requests, next.Requests), max(highest.Open, next.Open)
	})
}

func combineCounters(counters []Counter, combine func(*Counter, Counter)) []Counter {
	var combined []Counter
	for _, counter := range slices.SortedFunc(slices.Values(counters), func(a, b Counter) int { return a.compare(b.CounterKey) }) {
		switch last := len(combined) - 1; {
		case counter.Requests == 0 && counter.Open == 0:
		case last >= 0 && combined[last].CounterKey == counter.CounterKey:
			combine(&combined[last], counter)
		default:
			combined = append(combined, counter)
		}
	}
	return combined
}

func (s Sample) counter(key CounterKey) Counter {
	at, found := slices.BinarySearchFunc(s.Counters, key, func(c Counter, key CounterKey) int { return c.compare(key) })
	if !found {
		return Counter{CounterKey: key}
	}
	return s.Counters[at]
}

// beyond returns the sample with only the counters that are higher than in another.
func (s Sample) beyond(other Sample) Sample {
	s.Counters = slices.DeleteFunc(slices.Clone(s.Counters), func(c Counter) bool {
		return c.Requests <= other.counter(c.CounterKey).Requests
	})
	return s
}

// SameStart reports whether two start times are those of one process. Linux gives the time as ticks
// after a boot time in whole seconds, which shifts as the clock is adjusted while the fraction stays.
func SameStart(a, b time.Time) bool {
	apart := a.Sub(b).Abs().Round(5 * time.Millisecond)
	return apart <= 2*time.Second && apart%time.Second == 0
}

// Round is one visit to a cluster's API servers.
type Round struct {
	Time time.Time
	// Servers is how many the cluster has, or zero if they could not be counted.
	Servers int
	// Samples has one for each server that was reached.
	Samples []Sample
}

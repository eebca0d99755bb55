package prometheus

import (
	"slices"
	"time"

	"recorder/snapshot"
)

// addTo turns a server's counters into calls.
func (s *server) addTo(counts *snapshot.Counts) {
	runs := s.runs()
	if len(runs) == 0 {
		return
	}
	// What the first step has counted is undated, unless the server started within it.
	first := runs[0].steps[0]
	undated := snapshot.Sample{Started: runs[0].started, Time: s.steps[first].To}
	startedInSight := !runs[0].started.Before(s.steps[first].From)
	last := make([][]snapshot.Counter, len(runs))

	for key, series := range s.requests {
		follower := follower{key: key, counts: counts, since: s.steps[first].From}
		if !startedInSight && series[first] > 0 {
			follower.value = uint64(series[first])
			undated.Counters = append(undated.Counters, snapshot.Counter{CounterKey: key, Requests: follower.value})
		}
		for i, run := range runs {
			for j, step := range run.steps {
				follower.follow(series[step], s.steps[step], i > 0 && j == 0, run.started.IsZero())
			}
			last[i] = append(last[i], snapshot.Counter{CounterKey: key, Requests: follower.certain()})
		}
	}
	for key, series := range s.watches {
		before := snapshot.Counter{CounterKey: key, Open: int(max(series[first], 0))}
		since := s.steps[first].To
		for i, run := range runs {
			for _, step := range run.steps {
				after := snapshot.Counter{CounterKey: key, Open: int(max(series[step], 0))}
				counts.Note(before, after, snapshot.Period{From: since, To: s.steps[step].To})
				before, since = after, s.steps[step].To
			}
			last[i] = append(last[i], before)
		}
	}

	for i, run := range runs {
		process := snapshot.Process{Since: s.steps[run.steps[0]].To}
		process.Last = snapshot.Sample{
			Started: run.started, Time: s.steps[run.steps[len(run.steps)-1]].To, Counters: snapshot.SumCounters(last[i]),
		}
		if i == 0 && len(undated.Counters) > 0 {
			undated.Counters = snapshot.SumCounters(undated.Counters)
			process.Undated = []snapshot.Sample{undated}
		}
		addProcess(counts, process)
	}
}

// follower goes through the values of one counter.
type follower struct {
	key    snapshot.CounterKey
	counts *snapshot.Counts
	// value is what had been counted by since.
	value uint64
	since time.Time
	// inherited is set after the step of a restart, whose value may still be the old process's.
	// uncounted is set if that value was taken for no call, which is wrong if it is the new one's.
	inherited, uncounted bool
}

// follow takes in the last value of a step in which the server was sampled.
func (f *follower) follow(sampled float64, step snapshot.Period, restarted, startsUnknown bool) {
	between := snapshot.Period{From: f.since, To: step.To}
	before, after := f.value, uint64(max(sampled, 0))
	straddles := restarted && step.From.Sub(between.From) < time.Second
	switch {
	case sampled == absent && !restarted && !startsUnknown && !f.inherited:
		after = before // a series ends only with its process, so this is a lost sample
	case after < before, restarted && !straddles, f.uncounted && !restarted:
		before = 0
	}
	f.counts.Note(snapshot.Counter{CounterKey: f.key, Requests: before}, snapshot.Counter{CounterKey: f.key, Requests: after}, between)
	f.value, f.since = after, step.To
	f.inherited, f.uncounted = straddles, straddles && before == after
}

// certain is no more than the running process has counted.
func (f *follower) certain() uint64 {
	if f.inherited {
		return 0
	}
	return f.value
}

// addProcess keeps all the processes that have no start time as one, with the highest counters of those that run last.
func addProcess(counts *snapshot.Counts, process snapshot.Process) {
	i := slices.IndexFunc(counts.Processes, func(p snapshot.Process) bool { return p.Last.Started.Equal(process.Last.Started) })
	if i < 0 {
		counts.Processes = append(counts.Processes, process)
		return
	}
	known := &counts.Processes[i]
	known.Since, known.Undated = earlier(known.Since, process.Since), append(known.Undated, process.Undated...)
	switch apart := process.Last.Time.Sub(known.Last.Time); {
	case apart > snapshot.SlotLength:
		known.Last = process.Last
	case apart >= -snapshot.SlotLength:
		known.Last.Counters = snapshot.HighestCounters(slices.Concat(known.Last.Counters, process.Last.Counters))
	}
}

package diff

import (
	"iter"
	"slices"
	"time"

	"recorder/snapshot"
)

const (
	// missedTurns is how many of its longest gaps a caller must stay silent for.
	missedTurns = 3
	// oneGo is the time within which calls count as a single one, as those of one command do.
	oneGo = time.Minute
	// leastRhythm is how long calls must go on to show a rhythm. Anything shorter may be one run of a rare job.
	leastRhythm = 24 * time.Hour
)

// Rhythm is how regularly something called, and how long it has been silent since.
type Rhythm struct {
	// Period runs from the first call to the last.
	snapshot.Period
	// LongestGap is the longest that it can have gone between two calls. It is zero for calls in one go.
	LongestGap time.Duration
	// Silence is the watched time since the last call.
	Silence time.Duration

	// longestWatch is the longest unbroken part of Silence.
	longestWatch time.Duration
	repeats      bool
}

// RhythmOf takes the periods in which something called, in order, and those in which a call would have been seen.
// Calls are timed to within the resolution, so a period may hide a gap of twice that.
//
// A hole in the watched time lengthens a gap and adds nothing to the silence, so watching less never makes a caller late.
func RhythmOf(active iter.Seq[snapshot.Period], watched snapshot.Periods, resolution time.Duration) Rhythm {
	return rhythmOf(active, 0, watched, resolution)
}

// RhythmOfCalls is RhythmOf for the logged calls of some builds at or after a time.
func RhythmOfCalls(builds []snapshot.BuildCalls, since time.Time, watched snapshot.Periods) Rhythm {
	days := daysSince(builds, since)
	var lull time.Duration
	for _, day := range days {
		lull = max(lull, day.Lull)
	}
	return rhythmOf(activeIn(days), lull, watched, snapshot.SlotLength)
}

// rhythmOf also takes the longest gap that the periods are known to hide.
func rhythmOf(active iter.Seq[snapshot.Period], longest time.Duration, watched snapshot.Periods, resolution time.Duration) Rhythm {
	var r Rhythm
	for period := range active {
		if !r.IsZero() {
			longest = max(longest, period.From.Sub(r.To))
		}
		r.Period = r.Join(period)
	}
	if r.Duration() >= oneGo {
		r.LongestGap = min(longest+2*resolution, r.Duration())
		r.repeats = r.Duration() >= 2*longest
	}
	for _, period := range watched.Since(r.To) {
		r.Silence += period.Duration()
		r.longestWatch = max(r.longestWatch, period.Duration())
	}
	return r
}

// Known reports whether the calls repeated for long enough to show a rhythm.
func (r Rhythm) Known() bool { return r.repeats && r.Duration() >= leastRhythm }

// Patience is the silence after which the caller is late.
func (r Rhythm) Patience() time.Duration { return missedTurns * r.LongestGap }

// Late reports whether the silence outlasts every gap seen so far, which means little unless the rhythm is Known.
// A whole gap must have been watched in one piece, or each turn could have fallen into a hole.
func (r Rhythm) Late() bool { return r.Silence >= r.Patience() && r.longestWatch >= r.LongestGap }

// Overdue reports whether a caller with a known rhythm has stopped.
func (r Rhythm) Overdue() bool { return r.Known() && r.Late() }

// activeIn yields the periods in which some days, which are in order, have calls.
// A month of busy days has many periods, so only those of one day are held at once.
func activeIn(days []*snapshot.Day) iter.Seq[snapshot.Period] {
	return func(yield func(snapshot.Period) bool) {
		var periods snapshot.Periods
		for i, day := range days {
			periods = day.AppendKnown(periods)
			if i+1 < len(days) && snapshot.DayNumber(days[i+1].From) == snapshot.DayNumber(day.From) {
				continue // another build called on the same day
			}
			for _, period := range periods.Joined(0) {
				if !yield(period) {
					return
				}
			}
			periods = periods[:0]
		}
	}
}

func daysSince(builds []snapshot.BuildCalls, since time.Time) []*snapshot.Day {
	var days []*snapshot.Day
	for _, calls := range builds {
		for i := range calls.Days {
			if !calls.Days[i].To.Before(since) {
				days = append(days, &calls.Days[i])
			}
		}
	}
	slices.SortFunc(days, func(a, b *snapshot.Day) int { return a.From.Compare(b.From) })
	return days
}

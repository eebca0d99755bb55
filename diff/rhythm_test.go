package diff

import (
	"math/rand/v2"
	"testing"
	"time"

	"recorder/snapshot"
)

func TestRhythm(t *testing.T) {
	const hour, day = time.Hour, 24 * time.Hour
	now := time.Date(2030, 1, 31, 12, 0, 0, 0, time.UTC)
	between := func(from, to time.Duration) snapshot.Period {
		return snapshot.Period{From: now.Add(-from), To: now.Add(-to)}
	}
	month := snapshot.Periods{between(30*day, 0)}
	var butEachNoon snapshot.Periods
	for age := 30 * day; age > 0; age -= day {
		butEachNoon = append(butEachNoon, between(age-hour, age-23*hour))
	}
	for _, test := range []struct {
		name               string
		every, first, last time.Duration
		watched            snapshot.Periods
		known, late        bool
	}{
		{"a controller that stopped an hour ago", time.Minute, 9 * day, hour, month, true, true},
		{"one that stopped ten minutes ago", time.Minute, 9 * day, 10 * time.Minute, month, true, false},
		{"an hourly job that missed four turns", hour, 9 * day, 4 * hour, month, true, true},
		{"one that missed two", hour, 9 * day, 2 * hour, month, true, false},
		{"a weekly job between its turns", 7 * day, 27 * day, 6 * day, month, true, false},
		{"one that was seen only twice", 7 * day, 13 * day, 6 * day, month, false, false},
		{"a single call", day, 6 * day, 6 * day, month, false, true},
		{"one busy run of a rare job", time.Minute, 6*day + 2*hour, 6 * day, month, false, true},
		{"a silence that nobody watched", hour, 20 * day, 5 * day, snapshot.Periods{between(30*day, 5*day), between(hour, 0)}, true, false},
		{"a daily job whose turns all fall into holes", day, 20 * day, 9 * day, butEachNoon, true, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			calls := &snapshot.Calls{}
			for age := test.first; age >= test.last; age -= test.every {
				calls.Add(1, now.Add(-age), snapshot.List, snapshot.Answered)
			}
			r := RhythmOfCalls([]snapshot.BuildCalls{{Calls: calls}}, month[0].From, test.watched)
			if r.Known() != test.known || r.Late() != test.late || r.Overdue() != (test.known && test.late) {
				t.Errorf("known %t, late %t, overdue %t: %+v", r.Known(), r.Late(), r.Overdue(), r)
			}
		})
	}
}

func TestADayThatIsNotTimedMayHideAGapOfItsLength(t *testing.T) {
	start := time.Date(2030, 1, 1, 1, 0, 0, 0, time.UTC)
	calls := &snapshot.Calls{Days: []snapshot.Day{{From: start, To: start.Add(20 * time.Hour)}}}
	if r := RhythmOfCalls([]snapshot.BuildCalls{{Calls: calls}}, start, nil); r.LongestGap != 20*time.Hour {
		t.Errorf("the longest gap is %s", r.LongestGap)
	}
}

func TestCondensingKeepsTheRhythmOfABuildAndNeverHastensThatOfSeveral(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	start := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	watched := snapshot.Periods{{From: start, To: start.AddDate(0, 2, 0)}}
	for range 500 {
		var daily, condensed []snapshot.BuildCalls
		for range 1 + random.IntN(3) {
			calls, copied := &snapshot.Calls{}, &snapshot.Calls{}
			for id := range 1 + random.IntN(60) {
				received := start.Add(time.Duration(random.IntN(30*24*60)) * time.Minute)
				calls.Add(snapshot.RequestID(id), received, snapshot.List, snapshot.Answered)
			}
			month := &snapshot.Calls{}
			month.Merge(calls)
			month.Condense(start.AddDate(0, 0, 20))
			copied.Merge(month) // as when a crowded tally is capped
			daily, condensed = append(daily, snapshot.BuildCalls{Calls: calls}), append(condensed, snapshot.BuildCalls{Calls: copied})
		}
		want, got := RhythmOfCalls(daily, start, watched), RhythmOfCalls(condensed, start, watched)
		if len(daily) == 1 && got != want || got.LongestGap < want.LongestGap || got.Period != want.Period {
			t.Fatalf("%d builds have the rhythm %+v, and condensed %+v", len(daily), want, got)
		}
	}
}

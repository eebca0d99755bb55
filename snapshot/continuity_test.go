package snapshot

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

var judgedAt = time.Date(2027, 3, 31, 12, 0, 0, 0, time.UTC)

// daysAgo takes the start and the end of each period.
func daysAgo(ends ...float64) Periods {
	at := func(days float64) time.Time { return judgedAt.Add(-time.Duration(days * float64(24*time.Hour))) }
	var periods Periods
	for pair := range slices.Chunk(ends, 2) {
		periods = periods.With(0, Period{From: at(pair[0]), To: at(pair[1])})
	}
	return periods
}

func TestWhenCallersAreCovered(t *testing.T) {
	for _, test := range []struct {
		name      string
		watched   Periods
		window    float64
		shortfall string
		holes     int
	}{
		{"a month", daysAgo(40, 0), 30, "", 0},
		{"a week to the minute", daysAgo(7, 0), 30, "", 0},
		{"a window of a week, to the last event", daysAgo(9, 0.005), 7, "", 0},
		{"a week that ended last night", daysAgo(8, 0.9), 30, "", 0},
		{"two hours missing from a month", daysAgo(30, 2.1, 2, 0), 30, "", 1},
		{"a hole before the window", daysAgo(60, 50, 40, 0), 30, "", 0},
		{"nothing", nil, 30, "last 24 hours", 0},
		{"a month that ended yesterday", daysAgo(30, 1.1), 30, "last 24 hours", 0},
		{"six days", daysAgo(6, 0), 30, "covers 6d of the 7d", 0},
		{"a short window", daysAgo(30, 0), 2, "covers 2d of the 7d", 0},
		{"a day missing from the last week", daysAgo(30, 4, 3, 0), 30, "85% of the last seven days", 1},
		{"a recent hour after three weeks of nothing", daysAgo(30, 23, 0.04, 0), 30, "0% of the last seven days", 1},
		{"the same hours missing from each week", daysAgo(15, 10.25, 10, 3.25, 3, 0), 30, "the same 6h of every week", 2},
		{"time after the window", daysAgo(3, -9), 30, "covers 3d", 0},
	} {
		t.Run(test.name, func(t *testing.T) {
			got := ContinuityOf(test.watched, daysAgo(test.window, 0)[0])
			if got.Complete() != (test.shortfall == "") || !strings.Contains(got.Shortfall(), test.shortfall) ||
				len(got.Holes) != test.holes {
				t.Errorf("complete is %t, with %q and %d holes", got.Complete(), got.Shortfall(), len(got.Holes))
			}
		})
	}
}

func TestAShortWindowShowsToday(t *testing.T) {
	window := daysAgo(1, 0)[0]
	if !ContinuityOf(daysAgo(2, 0), window).ShowsToday() || ContinuityOf(daysAgo(0.5, 0), window).ShowsToday() {
		t.Error("a window of a day needs nine tenths of a day")
	}
}

func TestTheLongestHolesAreNamed(t *testing.T) {
	got := ContinuityOf(daysAgo(30, 20, 19.75, 15, 13, 10, 9.5, 5, 4.875, 0), daysAgo(30, 0)[0]).NameHoles()
	want := "4 holes: 2d from 2027-03-16 12:00 UTC, 12h from 2027-03-21 12:00 UTC, " +
		"6h from 2027-03-11 12:00 UTC, 3h in the others"
	if got != want {
		t.Errorf("got %q", got)
	}
}

func TestLessWatchedTimeIsNeverBetter(t *testing.T) {
	random, window, complete := rand.New(rand.NewPCG(1, 2)), daysAgo(30, 0)[0], 0
	for range 2000 {
		var ends []float64
		for at := 8 + 10*random.Float64(); at > 0; at -= random.Float64() {
			length := 6 * random.Float64()
			ends, at = append(ends, at, max(at-length, 0)), at-length
		}
		more := daysAgo(ends...)
		gone := random.IntN(len(more))
		less := slices.Delete(slices.Clone(more), gone, gone+1)
		if ContinuityOf(less, window).Complete() {
			complete++
			if !ContinuityOf(more, window).Complete() {
				t.Fatalf("%v is complete, and %v is not", less, more)
			}
		}
	}
	if complete == 0 {
		t.Error("no world was complete")
	}
}

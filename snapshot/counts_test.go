package snapshot

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

var (
	countsStart = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	listsOfJobs = CounterKey{Group: "batch", Version: "v1beta1", Resource: "cronjobs", Verb: List, Outcome: Answered}
)

func hour(n int) time.Time { return countsStart.Add(time.Duration(n) * time.Hour) }

func sampleOfJobs(started, at int, requests uint64) Sample {
	return Sample{Started: hour(started), Time: hour(at), Counters: SumCounters([]Counter{{CounterKey: listsOfJobs, Requests: requests}})}
}

func sumOfJobs(counts *Counts) (dated, undated uint64) {
	for _, day := range counts.ByAPI(time.Time{})[listsOfJobs.API] {
		if day.Undated {
			undated += day.Requests
		} else {
			dated += day.Requests
		}
	}
	return dated, undated
}

func TestEachCallIsCountedOnceWhicheverServerAnswers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		type server struct {
			started        int
			count, sampled uint64
		}
		servers := []server{{started: -3}, {started: -2}, {started: -1}}
		var counts Counts
		var want uint64
		for now := range 60 {
			s := &servers[rapid.IntRange(0, 2).Draw(t, "server")]
			switch rapid.IntRange(0, 9).Draw(t, "event") {
			case 0:
				*s = server{started: now}
			case 1, 2, 3, 4:
				s.count++
			default:
				round := Round{Time: hour(now), Servers: 3, Samples: []Sample{sampleOfJobs(s.started, now, s.count)}}
				counts.Add(round)
				counts.Add(round)
				want, s.sampled = want+s.count-s.sampled, s.count
			}
		}
		if dated, undated := sumOfJobs(&counts); dated+undated != want {
			t.Fatalf("%d dated and %d undated calls, want %d in all", dated, undated, want)
		}
	})
}

func TestAnAdjustedClockIsNoRestart(t *testing.T) {
	started := countsStart.Add(120 * time.Millisecond)
	for shift, same := range map[time.Duration]bool{
		0: true, time.Second: true, -time.Second: true, 40 * time.Millisecond: false, time.Minute: false,
	} {
		if SameStart(started, started.Add(shift)) != same {
			t.Errorf("a start that is %s later should be the same: %t", shift, same)
		}
	}
}

func TestPrometheusDatesWhatASampleFoundCounted(t *testing.T) {
	for name, started := range map[string]time.Time{"with start times": hour(0), "without": {}} {
		scraped := func() *Counts {
			last := sampleOfJobs(0, 9, 2)
			last.Started = started
			counts := &Counts{Processes: []Process{{Since: hour(1), Last: last}}}
			counts.Note(Counter{}, last.Counters[0], Period{From: hour(3), To: hour(4)})
			return counts
		}
		round := Round{Time: hour(10), Servers: 1, Samples: []Sample{sampleOfJobs(0, 10, 2)}}
		var before, after Counts
		before.Merge(scraped())
		before.Add(round)
		after.Add(round)
		after.Merge(scraped())
		after.Merge(scraped())
		for _, counts := range []*Counts{&before, &after} {
			if dated, undated := sumOfJobs(counts); dated != 2 || undated != 0 {
				t.Errorf("%s: %d dated and %d undated calls", name, dated, undated)
			}
			counts.Add(Round{Time: hour(11), Servers: 1, Samples: []Sample{sampleOfJobs(0, 11, 3)}})
			if dated, _ := sumOfJobs(counts); dated != 3 {
				t.Errorf("%s: %d calls after one more", name, dated)
			}
		}
	}
}

func TestTimeIsWatchedWhenEveryServerIs(t *testing.T) {
	hours := func(from, to int) Period { return Period{From: hour(from), To: hour(to)} }
	all := func(servers int) []Census { return []Census{{hours(50, 50), servers}} }
	for name, test := range map[string]struct {
		coverage CountsCoverage
		want     Periods
	}{
		"one sample covers a server's life": {CountsCoverage{Lives: []Period{hours(0, 50)}, Census: all(1)}, Periods{hours(0, 50)}},
		"one of three covers nothing":       {CountsCoverage{Lives: []Period{hours(0, 50)}, Census: all(3)}, nil},
		"nor does one of an unknown number": {CountsCoverage{Lives: []Period{hours(0, 50)}}, nil},
		"two cover the time that they share": {
			CountsCoverage{Lives: []Period{hours(0, 50), hours(10, 49)}, Census: all(2)}, Periods{hours(10, 49)},
		},
		"a restart is no second server": {CountsCoverage{Lives: []Period{hours(0, 20), hours(21, 50)}, Census: all(2)}, nil},
		"what was not sampled before a restart is a hole": {
			CountsCoverage{Lives: []Period{hours(0, 20), hours(21, 50)}, Census: all(1)}, Periods{hours(0, 20), hours(21, 50)},
		},
		"scaling down does not mend the past": {
			CountsCoverage{Lives: []Period{hours(0, 50)}, Census: []Census{{hours(5, 30), 3}, {hours(40, 50), 1}}}, Periods{hours(40, 50)},
		},
		"a Prometheus with one of two": {CountsCoverage{Scraped: []Periods{{hours(0, 50)}}, Census: all(2)}, nil},
		"a Prometheus with both, for a time": {
			CountsCoverage{Scraped: []Periods{{hours(0, 50)}, {hours(30, 50)}}, Census: all(2)}, Periods{hours(30, 50)},
		},
		"pruned time is not claimed": {CountsCoverage{Lives: []Period{hours(0, 50)}, Census: all(1)}.Since(hour(24)),
			Periods{hours(24, 50)}},
	} {
		if delta := cmp.Diff(test.want, test.coverage.Watched()); delta != "" {
			t.Errorf("%s (-want +got):\n%s", name, delta)
		}
	}
}

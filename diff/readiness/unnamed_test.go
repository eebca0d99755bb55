package readiness

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"recorder/snapshot"
)

// sampled has the cluster's one API server sampled from an age until now.
func (w *world) sampled(age time.Duration) {
	period := snapshot.Period{From: ago(age), To: ago(0)}
	w.Evidence.Counts = &snapshot.Counts{Coverage: snapshot.CountsCoverage{
		Lives: []snapshot.Period{period}, Census: []snapshot.Census{{Period: period, Servers: 1}},
	}}
	state := snapshot.Partial
	if age >= snapshot.Week {
		state = snapshot.Complete
	}
	w.Coverage = append(w.Coverage, snapshot.Coverage{Source: snapshot.SourceCounters, State: state})
}

func counter(verb snapshot.Verbs, on string, requests uint64, open int) snapshot.Counter {
	key := snapshot.CounterKey{API: api(on), Verb: verb, Outcome: snapshot.Answered}
	return snapshot.Counter{CounterKey: key, Requests: requests, Open: open}
}

// counted has samples show one call at a steady pace, from one age down to another.
func (w *world) counted(gap time.Duration, verb snapshot.Verbs, on string, first, last time.Duration) {
	for age := last; age <= first; age += gap {
		w.Evidence.Counts.Note(snapshot.Counter{}, counter(verb, on, 1, 0), snapshot.Period{From: ago(age + time.Minute), To: ago(age)})
	}
}

// heldOpen has a watch open from one age to another, or to this day.
func (w *world) heldOpen(on string, opened, closed time.Duration) {
	var before snapshot.Counter
	for age := opened; age >= closed; age -= 10 * time.Minute {
		w.Evidence.Counts.Note(before, counter(snapshot.Watch, on, 0, 1), snapshot.Period{From: ago(age + 10*time.Minute), To: ago(age)})
		before.Open = 1
	}
	if closed > 0 {
		w.counted(day, snapshot.Watch, on, closed-time.Minute, closed-time.Minute)
	}
}

// firstSample has a server that started at one age first sampled at another.
func (w *world) firstSample(started, at time.Duration, counters ...snapshot.Counter) {
	sample := snapshot.Sample{Started: ago(started), Time: ago(at), Counters: snapshot.SumCounters(counters)}
	w.Evidence.Counts.Add(snapshot.Round{Samples: []snapshot.Sample{sample}})
}

func TestCountedCalls(t *testing.T) {
	const unknown, probably = "blocker unattributed-calls", "warning unattributed-calls"
	const list, watch = snapshot.List, snapshot.Watch
	for _, test := range []struct {
		name  string
		setup func(*world)
		// findings are as in a scene, and gaps name the sources that are not sufficient.
		findings, gaps, says string
	}{
		{"calls on what stays", func(w *world) { w.counted(day, list, newWidgets, 9*day, 0) }, "", "", ""},
		{"one call", func(w *world) { w.counted(day, list, oldWidgets, 20*day, 20*day) }, unknown, "", "1 request (list)"},
		{"a weekly job is not overdue after two weeks", func(w *world) {
			w.counted(7*day, list, oldWidgets, 28*day, 14*day)
			w.counted(day, list, newWidgets, 9*day, 0)
		}, unknown, "", "about 1 a week"},
		{"silence counts only where it was watched", func(w *world) {
			w.counted(time.Hour, list, oldWidgets, 9*day, 12*time.Hour)
			w.counted(time.Hour, list, newWidgets, 11*time.Hour, 11*time.Hour)
			w.Evidence.Counts.Coverage.Lives[0].To = ago(11 * time.Hour)
		}, unknown, "", "clears after"},
		{"a watcher that is down has not moved, however long the collector watches the successor", func(w *world) {
			w.heldOpen(oldWidgets, 9*day, 2*day)
			w.heldOpen(newWidgets, 20*day, 0)
			w.counted(time.Hour, list, newWidgets, day, 0)
		}, unknown, "", "has closed"},
		{"a watcher that has moved", func(w *world) {
			w.heldOpen(oldWidgets, time.Hour, 10*time.Minute)
			w.heldOpen(newWidgets, 0, 0)
		}, probably, "", "probably moved"},
		{"a poller that goes on behind it", func(w *world) {
			w.heldOpen(oldWidgets, time.Hour, 10*time.Minute)
			w.heldOpen(newWidgets, 0, 0)
			w.counted(time.Minute, snapshot.Get, oldWidgets, time.Hour, time.Minute)
		}, unknown, "", "(get)"},
		{"the version offered first", func(w *world) { w.heldOpen(policies, day, 0) }, "", "counters", "offered first"},
		{"which a whole log settles", func(w *world) {
			w.heldOpen(policies, day, 0)
			w.loggedFor(9 * day)
		}, "", "", ""},
		{"and a skipped log accepts", func(w *world) {
			w.heldOpen(policies, day, 0)
			w.Coverage = append(w.Coverage, snapshot.Coverage{Source: snapshot.SourceAudit, State: snapshot.Skipped})
		}, "", "", "offered first"},
		{"the collector creates no custom resource", func(w *world) {
			w.installs("v1-", "v1beta1*")
			w.heldOpen(newWidgets, day, 0)
			w.counted(day, snapshot.Create, newWidgets, day, day)
		}, unknown, "counters", "(create)"},
		{"what the collector leaves when a CRD gains a version", func(w *world) {
			w.firstSample(30*day, 0, counter(list, oldWidgets, 1, 0), counter(watch, oldWidgets, 40, 0))
		}, probably, "counters", "a watcher has stopped"},
		{"more lists than an informer makes", func(w *world) {
			w.firstSample(30*day, 0, counter(list, oldWidgets, 9, 0), counter(watch, oldWidgets, 1, 0))
		}, unknown, "", "at some time in the 30d"},
		{"a call that may be older than the window, and a quiet week", func(w *world) {
			w.firstSample(90*day, 8*day, counter(list, oldWidgets, 1, 0))
		}, probably, "", ""},
		{"and only a quiet day", func(w *world) { w.firstSample(90*day, day, counter(list, oldWidgets, 1, 0)) }, unknown, "", ""},
		{"a write on an object explains writes", func(w *world) {
			w.object(oldJobs, "a", wrote("app", "batch/v1beta1", day))
			w.counted(day, snapshot.Patch, oldJobs, day, day)
		}, "blocker object-written", "", ""},
		{"and no list", func(w *world) {
			w.object(oldJobs, "a", wrote("app", "batch/v1beta1", day))
			w.counted(day, list, oldJobs, day, day)
		}, "blocker object-written, " + unknown, "", ""},
		{"a writer that has moved", func(w *world) {
			w.object(oldJobs, "a", wrote("app", "batch/v1beta1", 2*day), wrote("app", "batch/v1", day))
			w.counted(day, snapshot.Patch, oldJobs, 2*day, 2*day)
		}, probably + ", info object-written", "", ""},
		{"explains no later write", func(w *world) {
			w.object(oldJobs, "a", wrote("app", "batch/v1beta1", 2*day), wrote("app", "batch/v1", day))
			w.counted(day, snapshot.Patch, oldJobs, time.Hour, time.Hour)
		}, unknown + ", info object-written", "", ""},
		{"a logged caller that is exempt explains its own calls", func(w *world) {
			w.loggedFor(9 * day)
			w.call("system:apiserver kube-apiserver/v1.24.0", list, oldJobs, day)
			w.counted(day, list, oldJobs, day, day)
		}, "info client-calls", "", ""},
		{"and no more than those", func(w *world) {
			w.loggedFor(9 * day)
			w.call("system:apiserver kube-apiserver/v1.24.0", list, oldJobs, day)
			w.counted(time.Minute, list, oldJobs, day+5*time.Minute, day)
		}, unknown + ", info client-calls", "", "6 counted, 1 logged"},
		{"it goes on after the log has ended", func(w *world) {
			w.loggedFor(9 * day)
			w.Evidence.Tally.Coverage.Reads[0].To = ago(10 * time.Hour)
			w.call("system:apiserver kube-apiserver/v1.24.0", list, oldJobs, 11*time.Hour)
			w.counted(time.Hour, list, oldJobs, 5*time.Hour, 0)
		}, "info client-calls", "", ""},
		{"a log with half of everything lacks a server", func(w *world) {
			w.Coverage[1].State = snapshot.Partial
			w.loggedFor(9 * day)
			for _, busy := range []string{"v1 pods", "v1 nodes", "apps/v1 deployments"} {
				w.every(2*time.Hour, "ci app/1", list, busy, 5*day, day)
				w.counted(time.Hour, list, busy, 5*day, day)
			}
		}, "", "counters, audit", "API server's log"},
		{"so does one whose rows are summed", func(w *world) {
			w.Coverage[1].State = snapshot.Partial
			w.loggedFor(9 * day)
			summed := &snapshot.Tally{Coverage: w.Evidence.Tally.Coverage}
			for _, busy := range []string{"v1 pods", "v1 nodes", "apps/v1 deployments"} {
				w.every(2*time.Hour, "ci app/1", list, busy, 5*day, day)
				w.counted(time.Hour, list, busy, 5*day, day)
				summed.AddSummed(w.call("ci app/1", list, busy, 8*day))
			}
			w.Evidence.Tally = summed
		}, "", "counters, audit", "97 counted, 49 logged"},
		{"a log that omits events is whole", func(w *world) {
			w.Coverage[1].State = snapshot.Partial
			w.loggedFor(9 * day)
			w.counted(time.Hour, snapshot.Create, "v1 events", 5*day, day)
		}, "", "", "leaves alone"},
	} {
		t.Run(test.name, func(t *testing.T) {
			w := newWorld()
			w.installs("v1*", "v1beta1-")
			w.sampled(30 * day)
			test.setup(w)
			report := w.assess(t)
			var findings, gaps []string
			for _, f := range report.Findings {
				findings = append(findings, fmt.Sprint(f.Severity, " ", f.Rule))
			}
			for _, c := range report.Coverage {
				if !c.Sufficient() {
					gaps = append(gaps, string(c.Source))
				}
			}
			text := fmt.Sprintf("%+v", report)
			if strings.Join(findings, ", ") != test.findings || strings.Join(gaps, ", ") != test.gaps ||
				!strings.Contains(text, test.says) {
				t.Errorf("got %q with gaps %q, want %q with gaps %q that says %q\n%s",
					findings, gaps, test.findings, test.gaps, test.says, text)
			}
			if err := validate(t, report); err != nil {
				t.Error(err)
			}
		})
	}
}

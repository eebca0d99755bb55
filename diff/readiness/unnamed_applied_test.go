package readiness

import (
	"testing"
	"time"

	"recorder/snapshot"
)

func TestCountedCallsOfADeployerThatHasMoved(t *testing.T) {
	counted := func(setup func(*world), verbs ...snapshot.Verbs) func(*world) {
		return func(w *world) {
			w.installs("v1*", "v1beta1-")
			var counters []snapshot.Counter
			for _, verb := range verbs {
				key := snapshot.CounterKey{API: api(oldWidgets), Verb: verb, Outcome: snapshot.Answered}
				counters = append(counters, snapshot.Counter{CounterKey: key, Requests: 1})
			}
			sample := snapshot.Sample{Started: ago(time.Hour), Time: ago(0), Counters: snapshot.SumCounters(counters)}
			w.Evidence.Counts = &snapshot.Counts{}
			w.Evidence.Counts.Add(snapshot.Round{Samples: []snapshot.Sample{sample}})
			setup(w)
		}
	}
	applied := func(age time.Duration) func(*world) {
		return func(w *world) {
			w.object(oldWidgets, "a", wrote("helm", "example.com/v1", age)).Writes[0].Applied = true
		}
	}
	released := func(age time.Duration) func(*world) {
		return func(w *world) {
			w.object(oldWidgets, "a", wrote("helm", "example.com/v1beta1", day))
			w.release(manifest("example.com/v1", "Widget", "a"))
			w.Evidence.Scan.Releases[0].Time = ago(age)
		}
	}
	const blocks, warns = "blocker unattributed-calls", "warning unattributed-calls"
	play(t, []scene{
		{"an apply at the successor accounts for applies", counted(applied(time.Minute), snapshot.Get, snapshot.Patch), warns, nil},
		{"not one from before the server started", counted(applied(day), snapshot.Patch), blocks, nil},
		{"nor for a reader", counted(applied(time.Minute), snapshot.Get), blocks, nil},
		{"nor for a list", counted(applied(time.Minute), snapshot.Patch, snapshot.List), blocks, nil},
		{"nor for other writes", counted(applied(time.Minute), snapshot.Patch, snapshot.Delete), blocks, nil},
		{"a fixed release accounts for Helm's writes", counted(released(time.Minute), snapshot.Get, snapshot.Create), warns, nil},
		{"not one that is older than the server", counted(released(day), snapshot.Create), blocks, nil},
		{"nor for a reader alone", counted(released(time.Minute), snapshot.Get), blocks, nil},
	})
}

package readiness

import (
	"testing"
	"time"

	"recorder/snapshot"
)

func TestALogThatEndsJustBeforeASample(t *testing.T) {
	counted := func(requests uint64) func(*world) {
		return func(w *world) {
			w.call("system:apiserver kube-apiserver/1", snapshot.List, oldJobs, 30*time.Minute)
			logged := snapshot.Periods{{From: ago(time.Hour), To: ago(time.Second)}}
			w.Evidence.Tally.Coverage.Logged, w.Evidence.Tally.Coverage.Reads = logged, logged

			key := snapshot.CounterKey{API: api(oldJobs), Verb: snapshot.List, Outcome: snapshot.Answered}
			counters := snapshot.SumCounters([]snapshot.Counter{{CounterKey: key, Requests: requests}})
			w.Evidence.Counts = &snapshot.Counts{}
			w.Evidence.Counts.Add(snapshot.Round{Samples: []snapshot.Sample{{Started: ago(time.Hour), Time: ago(0), Counters: counters}}})
		}
	}
	const exempt = "info client-calls kube-apiserver"
	play(t, []scene{
		{"explains the calls that it holds", counted(1), exempt, nil},
		{"and no others", counted(2), "blocker unattributed-calls, " + exempt, nil},
	})
}

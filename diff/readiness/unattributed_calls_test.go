package readiness

import (
	"testing"
	"time"

	"recorder/snapshot"
)

func TestUnattributedCalls(t *testing.T) {
	const unknown = "blocker unattributed-calls"
	shown := func(on string, setup func(*world)) func(*world) {
		return func(w *world) {
			w.Evidence.Scan.Requested = []snapshot.API{api(on)}
			w.Coverage = []snapshot.Coverage{{Source: snapshot.SourceMetrics, State: snapshot.Complete, From: ago(5 * day), To: ago(0)}}
			setup(w)
		}
	}
	called := func(client string, age, logged time.Duration) func(*world) {
		return shown(oldJobs, func(w *world) {
			w.call(client, snapshot.List, oldJobs, age)
			w.Evidence.Tally.Coverage.Reads = snapshot.Periods{{From: ago(logged), To: ago(0)}}
		})
	}
	written := func(writes ...snapshot.Write) func(*world) {
		return shown(oldJobs, func(w *world) { w.object(oldJobs, "a", writes...) })
	}
	released := func(age time.Duration) func(*world) {
		return shown(oldJobs, func(w *world) {
			w.release(manifest("batch/v1beta1", "CronJob", "a"))
			w.Evidence.Scan.Releases[0].Time = ago(age)
		})
	}
	const server = "system:apiserver kube-apiserver/1"
	play(t, []scene{
		{"a call that nothing explains blocks", shown(oldJobs, func(*world) {}), unknown, nil},
		{"it warns if audit covers the window", shown(oldJobs, func(w *world) {
			w.Coverage = append(w.Coverage, snapshot.Coverage{Source: snapshot.SourceAudit, State: snapshot.Complete})
		}), "warning unattributed-calls", nil},
		{"following discovery would cause it", shown(policies, func(*world) {}), "", nil},
		{"but not once a better version came before the server started", shown(oldWidgets, func(w *world) {
			w.Now.Install(widgets("v1beta1*"))
			w.changed(9*day, widgets("v1*", "v1beta1"))
			w.installs("v1*", "v1beta1-")
		}), unknown, nil},
		{"a client that blocks explains it", called("ci app/1", day, day), "blocker client-calls app", nil},
		{"not with a call from before the server started", called("ci app/1", 6*day, 6*day), "blocker client-calls app, " + unknown, nil},
		{"an exempt client does not", called(server, day, day), unknown + ", info client-calls kube-apiserver", nil},
		{"but a log of the server's whole life shows every caller", called(server, day, 5*day),
			"warning unattributed-calls, info client-calls kube-apiserver", nil},
		{"a refused client does not", shown(oldJobs, func(w *world) {
			w.call("ci app/1", snapshot.List, oldJobs, day).Days[0].Outcomes = snapshot.Refused
		}), unknown + ", warning failing-calls app", nil},
		{"a release explains it", released(day), "blocker helm-release till", nil},
		{"an older one does not", released(6 * day), "blocker helm-release till, " + unknown, nil},
		{"a write explains it", written(wrote("app", "batch/v1beta1", day)), "blocker object-written a", nil},
		{"an older write does not", written(wrote("app", "batch/v1beta1", 6*day)), "blocker object-written a, " + unknown, nil},
		{"nor does a superseded one", written(wrote("app", "batch/v1beta1", 2*day), wrote("app", "batch/v1", day)),
			unknown + ", info object-written a", nil},
		{"calls beyond OpenShift's top users block, whoever else is named", func(w *world) {
			w.call("ci app/1", snapshot.List, oldJobs, day)
			w.Evidence.Scan.Counted = []snapshot.CountedCalls{
				{Build: snapshot.UnnamedClients, API: api(oldJobs), Requests: 4, Period: snapshot.Period{From: ago(day), To: ago(day)}},
			}
		}, "blocker client-calls app, " + unknown, says("4 requests beyond")},
	})
}

package readiness

import (
	"testing"
	"time"

	"recorder/snapshot"
)

const operator = "system:serviceaccount:shop:operator"

func (w *world) chartWithOperator(versions ...string) {
	w.installs(versions...)
	w.Target.Chart = []snapshot.Manifest{manifest("v1", "ServiceAccount", "operator")}
	w.Target.Chart[0].Namespace = "shop"
}

func TestClientCalls(t *testing.T) {
	const list, patch = snapshot.List, snapshot.Patch
	play(t, []scene{
		{"a reader blocks", func(w *world) { w.call("ci mesh/1", list, oldJobs, day) }, "blocker client-calls mesh", says("to batch/v1,")},
		{"a watch whose answer was not logged blocks", func(w *world) {
			w.call("ci mesh/1", snapshot.Watch, oldJobs, day).Days[0].Outcomes = 0
		}, "blocker client-calls mesh", nil},
		{"a call before the window does not count", func(w *world) { w.call("ci mesh/1", list, oldJobs, 31*day) }, "", nil},
		{"a version that stays gives nothing", func(w *world) { w.call("ci mesh/1", list, newJobs, day) }, "", nil},
		{"a deprecated version warns", func(w *world) { w.call("ci mesh/1", list, "autoscaling/v2beta2 horizontalpodautoscalers", day) },
			"warning client-calls mesh", says("removed in 1.26")},
		{"no replacement is invented", func(w *world) {
			w.call("ci probe/1", list, "v1 componentstatuses", day)
		}, "warning client-calls probe", says("Nothing for now")},
		{"a successor that comes with the target is for during the upgrade", func(w *world) {
			w.on(20)
			w.call("ci mesh/1", list, oldJobs, day)
		}, "blocker client-calls mesh", says("during the upgrade, not before")},
		{"a kind that changes group is replaced there", func(w *world) {
			w.on(21)
			w.call("ci mesh/1", list, "extensions/v1beta1 ingresses", day)
		}, "blocker client-calls mesh", says("networking.k8s.io/v1,")},
		{"the cluster's own counts stand in for a log", func(w *world) {
			w.Evidence.Scan.Counted = []snapshot.CountedCalls{{Build: snapshot.Build{User: "ci", UserAgent: "mesh/1"}, API: api(oldJobs),
				Verbs: list, Requests: 4, Period: snapshot.Period{From: ago(day), To: ago(day)}}}
		}, "blocker client-calls mesh", says("metrics 4 requests")},
		{"the clients past the cap block", func(w *world) {
			w.Evidence.Tally.Of(snapshot.OtherClients, api(oldJobs)).Add(1, ago(day), list, snapshot.Answered)
		}, "blocker client-calls", nil},

		{"the recorder is no finding", func(w *world) { w.call("ci recorder/1", list, policies, day) }, "", nil},
		{"a namesake that writes is not the recorder", func(w *world) {
			w.call("ci recorder/1", patch, oldJobs, day)
		}, "blocker client-calls recorder", nil},
		{"a system identity with a component's agent is exempt", func(w *world) {
			w.call("system:serviceaccount:kube-system:generic-garbage-collector kube-controller-manager/v1.24", list, oldJobs, day)
		}, "info client-calls kube-controller-manager", nil},
		{"kube-system alone is not", func(w *world) {
			w.call("system:serviceaccount:kube-system:dns dns/1", list, oldJobs, day)
		}, "blocker client-calls dns", nil},
		{"a component's agent alone is not", func(w *world) {
			w.call(operator+" kube-scheduler/1", list, oldJobs, day)
		}, "blocker client-calls kube-scheduler", nil},
		{"a provider's identity is exempt", func(w *world) {
			w.call("eks:addon-manager kubectl/1", patch, oldJobs, day)
		}, "info client-calls kubectl", nil},

		{"following discovery is exempt", func(w *world) { w.readsAll("ci backup/1") }, "info client-calls backup", nil},
		{"a follower's read at another version blocks", func(w *world) {
			w.readsAll("ci backup/1")
			w.call("ci backup/1", list, oldJobs, day)
		}, "blocker client-calls backup, info client-calls backup", nil},
		{"a follower's write blocks", func(w *world) {
			w.readsAll("ci gitops/1")
			w.call("ci gitops/1", patch, policies, day, "gone")
		}, "blocker client-calls gitops", nil},

		{"a later build on the successor has migrated", func(w *world) {
			w.call("ci app/1", list, oldJobs, 2*day)
			w.call("ci app/2", list, newJobs, day)
		}, "info client-calls app", says("appears migrated")},
		{"a rolling update overlaps and still migrates", func(w *world) {
			w.call("ci app/1", list, oldJobs, 2*day)
			w.call("ci app/2", list, newJobs, day+time.Minute)
			w.call("ci app/1", list, oldJobs, day)
			w.call("ci app/2", list, newJobs, 0)
		}, "info client-calls app", nil},
		{"it blocks again if the old build calls", func(w *world) {
			w.call("ci app/1", list, oldJobs, 2*day)
			w.call("ci app/2", list, newJobs, day)
			w.call("ci app/1", list, "v1 pods", time.Hour)
		}, "blocker client-calls app", nil},
		{"a newer kubectl clears nothing", func(w *world) {
			w.call("ci kubectl/1", list, oldJobs, 2*day)
			w.call("ci kubectl/2", list, newJobs, day)
		}, "blocker client-calls kubectl", says("script or manifest")},

		{"the chart's own operator is exempt", func(w *world) {
			w.chartWithOperator("v1*", "v1beta1-")
			w.call(operator+" manager/1", patch, oldWidgets, day, "a")
			w.object(oldWidgets, "a", wrote("manager", "example.com/v1beta1", day))
		}, "info client-calls manager, info object-written a", nil},
		{"with no log its account names its manager", func(w *world) {
			w.chartWithOperator("v1*", "v1beta1-")
			w.object(oldWidgets, "a", wrote("operator", "example.com/v1beta1", day))
		}, "info object-written a", nil},
		{"another operator with the same agent is not", func(w *world) {
			w.chartWithOperator("v1*", "v1beta1-")
			w.call(operator+" manager/1", list, "v1 pods", day)
			w.call("system:serviceaccount:other:operator manager/1", patch, oldWidgets, day, "a")
			w.object(oldWidgets, "a", wrote("manager", "example.com/v1beta1", day))
		}, "blocker client-calls manager, info object-written a", says("other:operator")},
	})
}

func TestWhoseCallsTheyAre(t *testing.T) {
	const get, patch = snapshot.Get, snapshot.Patch
	play(t, []scene{
		{"calls on an object that the client wrote are the object's", func(w *world) {
			w.call("ann kubectl/1", get|patch, oldJobs, day, "a")
			w.object(oldJobs, "a", wrote("pipeline", "batch/v1beta1", day))
		}, "blocker object-written a", says("get, patch by ann (kubectl)")},
		{"they are superseded with it", func(w *world) {
			w.call("ann app/1", patch, oldJobs, 2*day, "a")
			w.object(oldJobs, "a", wrote("app", "batch/v1beta1", 2*day), wrote("app", "batch/v1", day))
		}, "info object-written a", nil},
		{"a later apply that moved no time supersedes them", func(w *world) {
			w.call("ann kubectl/1", patch, oldJobs, 2*day, "a")
			w.call("bob kubectl/1", patch, newJobs, day)
			w.object(oldJobs, "a", wrote("pipeline", "batch/v1", 9*day))
		}, "", nil},
		{"a later read does not", func(w *world) {
			w.call("ann app/1", patch, newJobs, 9*day)
			w.call("ann app/1", patch, oldJobs, 2*day, "a")
			w.call("ann app/1", get, newJobs, day)
			w.object(oldJobs, "a", wrote("app", "batch/v1", 9*day))
		}, "blocker client-calls app", nil},
		{"another program's later write does not", func(w *world) {
			w.call("ann app/1", patch, oldJobs, 2*day, "a")
			w.object(oldJobs, "a", wrote("kube-controller-manager", "batch/v1", day))
		}, "blocker client-calls app", nil},
		{"a list stays the client's", func(w *world) {
			w.call("ann app/1", patch, oldJobs, day, "a")
			w.call("ann app/1", snapshot.List, oldJobs, day)
			w.object(oldJobs, "a", wrote("app", "batch/v1beta1", day))
		}, "blocker client-calls app, blocker object-written a", nil},
		{"a read of another's object stays the client's", func(w *world) {
			w.call("ann app/1", get, oldJobs, day, "a")
			w.object(oldJobs, "a", wrote("kubectl", "batch/v1", 0))
		}, "blocker client-calls app", nil},
		{"an object that is gone stays the client's", func(w *world) {
			w.call("ann kubectl/1", snapshot.Create|snapshot.Delete, policies, day, "a")
		}, "blocker client-calls kubectl", nil},
		{"deleting what has no successor is no new finding", func(w *world) {
			w.call("ann kubectl/1", get|snapshot.Delete, policies, day, "a")
		}, "", nil},
		{"nor is Helm's dropping it from a release", func(w *world) {
			w.call("ci Helm/3", snapshot.Create|snapshot.Delete, policies, day, "till-policy")
			w.release()
		}, "", nil},
		{"but a release that comes and goes is", func(w *world) {
			w.call("ci Helm/3", snapshot.Create|snapshot.Delete, policies, time.Hour, "till-preview-policy")
			w.release()
		}, "blocker client-calls Helm", nil},
		{"calls on an exempt object are not lost", func(w *world) {
			w.call("ann app/1", patch, policies, day, "a")
			w.object(policies, "a").Labels = "eks.amazonaws.com/component=policy"
		}, "blocker client-calls app, info no-successor a", nil},
		{"Helm's calls are its release's", func(w *world) {
			w.call("ci Helm/3", get, oldJobs, day, "a")
			w.release(manifest("batch/v1beta1", "CronJob", "a"))
		}, "blocker helm-release till", says("get by ci (Helm)")},
		{"and go when the release is mended", func(w *world) {
			w.call("ci Helm/3", patch, oldJobs, day, "a")
			w.object(oldJobs, "a", wrote("helm", "batch/v1beta1", day))
			w.release(manifest("batch/v1", "CronJob", "a"))
		}, "", nil},
	})
}

func TestFailingCalls(t *testing.T) {
	const gone = "extensions/v1beta1 ingresses"
	failing := func(on string, outcome snapshot.Outcomes, target Target) func(*world) {
		return func(w *world) {
			w.Target = target
			w.call("ci app/1", snapshot.Get, on, day, "a").Days[0].Outcomes = outcome
		}
	}
	next, current := Target{Release: 25}, Target{Current: true}
	play(t, []scene{
		{"a version that is gone warns", failing(gone, snapshot.NotFound, next), "warning failing-calls app", says("get 404 today")},
		{"and blocks today", failing(gone, snapshot.NotFound, current), "blocker failing-calls app", nil},
		{"so does a CRD that is gone", failing("gone.test/v1 things", snapshot.NotFound, current), "blocker failing-calls app", nil},
		{"refused calls never block", failing(oldJobs, snapshot.Refused, next), "warning failing-calls app", says("401 or 403")},
		{"nor do calls for a missing object", failing(oldJobs, snapshot.NotFound, next),
			"warning failing-calls app", says("does not exist")},
		{"calls that sometimes work do", failing(oldJobs, snapshot.NotFound|snapshot.Answered, next), "blocker client-calls app", nil},
		{"a missing object at a lasting version is nothing", failing(newJobs, snapshot.NotFound, current), "", nil},
	})
}

package readiness

import (
	"testing"
	"time"

	"recorder/snapshot"
)

func TestClientCalls(t *testing.T) {
	const list = snapshot.List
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
			w.call("ann app/1", patch, newJobs, day)
			w.object(oldJobs, "a", wrote("app", "batch/v1beta1", 2*day), wrote("app", "batch/v1", day))
		}, "info client-calls app, info object-written a", says("same client has since written")},
		{"a later apply that moved no time supersedes them", func(w *world) {
			w.call("ann kubectl/1", patch, oldJobs, 2*day, "a")
			w.call("ann kubectl/1", patch, newJobs, day)
			w.object(oldJobs, "a", wrote("pipeline", "batch/v1", 9*day)).Writes[0].Applied = true
		}, "info client-calls kubectl", nil},
		{"another user's does not", func(w *world) {
			w.call("ann kubectl/1", patch, oldJobs, 2*day, "a")
			w.call("bob kubectl/1", patch, newJobs, day)
			w.object(oldJobs, "a", wrote("kubectl", "batch/v1", day)).Writes[0].Applied = true
		}, "blocker client-calls kubectl", nil},
		{"nor does the same user's write to another object", func(w *world) {
			w.installs("v1*", "v1beta1-")
			w.call("ci kubectl/1", patch, oldWidgets, 2*day, "a")
			w.call("ci kubectl/1", patch, newWidgets, day, "b")
			w.object(oldWidgets, "a", wrote("kubectl", "example.com/v1", 9*day)).Writes[0].Applied = true
		}, "blocker client-calls kubectl", nil},
		{"nor one that the object does not show", func(w *world) {
			w.call("ci kubectl/1", patch, oldJobs, 2*day, "a")
			w.call("ci kubectl/1", patch, newJobs, day)
			w.object(oldJobs, "a", wrote("kubectl-create", "batch/v1", 9*day))
		}, "blocker client-calls kubectl", nil},
		{"clearing the record of an empty object supersedes them", func(w *world) {
			w.call("ci kubectl/1", snapshot.Create, oldJobs, 2*day, "a")
			w.call("ci kubectl/1", patch, newJobs, day)
			w.object(oldJobs, "a")
		}, "info client-calls kubectl", nil},
		{"Argo CD's reads are its object's", func(w *world) {
			w.call("argo argocd-application-controller/1", get, oldJobs, day, "a")
			w.object(oldJobs, "a", wrote("argocd-controller", "batch/v1beta1", 90*day))
		}, "blocker object-written a", says("get by argo")},
		{"and clear with the next sync", func(w *world) {
			w.every(time.Hour, "argo argocd-application-controller/1", get, oldJobs, 9*day, time.Minute, "a")
			w.call("argo argocd-application-controller/1", patch, newJobs, 0)
			early := wrote("argocd-application-controller", "batch/v1beta1", 90*day)
			w.object(oldJobs, "a", early, wrote("argocd-controller", "batch/v1", 0))
		}, "info client-calls argocd-application-controller, info object-written a", nil},
		{"a stock name does not make a reader the writer", func(w *world) {
			w.call("ann manager/1", get, oldJobs, day, "a")
			w.object(oldJobs, "a", wrote("manager", "batch/v1beta1", 90*day))
		}, "blocker client-calls manager, blocker object-written a", nil},
		{"nor two writers one", func(w *world) {
			w.object(oldJobs, "a", wrote("manager", "batch/v1beta1", 2*day), wrote("manager", "batch/v1", day))
		}, "blocker object-written a", says("may be another's")},
		{"the log tells them apart", func(w *world) {
			w.call("ann manager/1", patch, oldJobs, 2*day, "a")
			w.call("bob manager/1", patch, newJobs, day)
			w.object(oldJobs, "a", wrote("manager", "batch/v1beta1", 2*day), wrote("manager", "batch/v1", day))
		}, "blocker client-calls manager, info object-written a", says("ann (manager)")},
		{"or shows that they are one", func(w *world) {
			w.call("ann manager/1", patch, oldJobs, 2*day, "a")
			w.call("ann manager/1", patch, newJobs, day)
			w.object(oldJobs, "a", wrote("manager", "batch/v1beta1", 2*day), wrote("manager", "batch/v1", day))
		}, "info client-calls manager, info object-written a", nil},
		{"or that nobody writes the old version any more", func(w *world) {
			w.logged()
			w.object(oldJobs, "a", wrote("manager", "batch/v1beta1", 90*day), wrote("manager", "batch/v1", day))
		}, "info object-written a", nil},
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
		}, "info client-calls kubectl", nil},
		{"nor is Helm's dropping it from a release", func(w *world) {
			w.call("ci Helm/3", snapshot.Create|snapshot.Delete, policies, day, "till-policy")
			w.release()
		}, "info client-calls Helm", nil},
		{"but a release that comes and goes is", func(w *world) {
			w.call("ci Helm/3", snapshot.Create|snapshot.Delete, policies, time.Hour, "till-preview-policy")
			w.release()
		}, "blocker client-calls Helm", nil},
		{"calls on an exempt object are not lost", func(w *world) {
			w.call("ann app/1", patch, policies, day, "a")
			w.object(policies, "a", wrote("eks", "policy/v1beta1", day)).Labels = "eks.amazonaws.com/component=policy"
		}, "blocker client-calls app, info no-successor a", nil},
		{"Helm's calls are its release's", func(w *world) {
			w.call("ci Helm/3", get, oldJobs, day, "a")
			w.release(manifest("batch/v1beta1", "CronJob", "a"))
		}, "blocker helm-release till", says("get by ci (Helm)")},
		{"and go when the release is mended", func(w *world) {
			w.call("ci Helm/3", patch, oldJobs, day, "a")
			w.object(oldJobs, "a", wrote("helm", "batch/v1beta1", day))
			w.release(manifest("batch/v1", "CronJob", "a"))
		}, "info client-calls Helm", nil},
		{"unless Helm has tried the old chart since", func(w *world) {
			w.call("ci Helm/3", get, oldJobs, time.Hour, "a")
			w.object(oldJobs, "a", wrote("helm", "batch/v1", day))
			w.release(manifest("batch/v1", "CronJob", "a"))
		}, "blocker client-calls Helm", nil},
	})
}

func TestFailingCalls(t *testing.T) {
	const gone = "extensions/v1beta1 ingresses"
	failing := func(on string, outcome snapshot.Outcomes, target Target) func(*world) {
		return func(w *world) {
			w.Target = target
			w.answered(outcome, "ci app/1", snapshot.Get, on, day, "a")
		}
	}
	// The CRD dropped its old version two days ago.
	dropped := func(outcome snapshot.Outcomes, age time.Duration) func(*world) {
		return func(w *world) {
			w.Target = Target{Current: true}
			w.changed(2*day, widgets("v1*"))
			w.call("ci app/1", snapshot.List, oldWidgets, 9*day)
			w.answered(outcome, "ci app/1", snapshot.List, oldWidgets, age)
		}
	}
	next, current := Target{Release: 25}, Target{Current: true}
	play(t, []scene{
		{"a version that is gone warns", failing(gone, snapshot.NotFound, next), "warning failing-calls app", says("get 404 today")},
		{"and blocks today", failing(gone, snapshot.NotFound, current), "blocker failing-calls app", nil},
		{"so does a CRD that is gone", failing("gone.test/v1 things", snapshot.NotFound, current), "blocker failing-calls app", nil},
		{"calls made while it was served do not", dropped(snapshot.Answered, 3*day), "warning failing-calls app", says("while it was")},
		{"a 404 before anyone looked does", dropped(snapshot.NotFound, 3*day), "blocker failing-calls app", nil},
		{"so does a later call whose answer was not logged", dropped(0, day), "blocker failing-calls app", nil},
		{"a client that has moved since does not", func(w *world) {
			dropped(snapshot.NotFound, 8*day)(w)
			w.logged()
			w.every(day, "ci app/1", snapshot.List, oldWidgets, 20*day, 10*day)
			w.call("ci app/1", snapshot.List, newWidgets, day)
		}, "info failing-calls app", nil},
		{"refused calls never block", failing(oldJobs, snapshot.Refused, next), "warning failing-calls app", says("401 or 403")},
		{"nor do calls for a missing object", failing(oldJobs, snapshot.NotFound, next),
			"warning failing-calls app", says("does not exist")},
		{"calls that sometimes work do", failing(oldJobs, snapshot.NotFound|snapshot.Answered, next), "blocker client-calls app", nil},
		{"a missing object at a lasting version is nothing", failing(newJobs, snapshot.NotFound, current), "", nil},
	})
}

package readiness

import (
	"testing"

	"recorder/snapshot"
)

func refersTo(path, apiVersion, kind string) snapshot.Reference {
	return snapshot.Reference{Type: manifest(apiVersion, kind, "").Type, Path: path, Line: 7}
}

func TestReferences(t *testing.T) {
	inFile := func(apiVersion, kind string, to snapshot.Reference) func(*world) {
		return func(w *world) {
			w.on(31)
			w.Target.Release = 32
			w.installs("v1*", "v1beta1-")
			holder := manifest(apiVersion, kind, "a")
			holder.References = []snapshot.Reference{to}
			w.file(1, holder)
		}
	}
	scaling := func(apiVersion, kind string) snapshot.Reference {
		return refersTo(snapshot.ScaleTargetPath, apiVersion, kind)
	}
	const hpa, policy = "HorizontalPodAutoscaler", "admissionregistration.k8s.io/v1"
	parameters := refersTo(snapshot.ParamKindPath, "example.com/v1beta1", "Widget")
	play(t, []scene{
		{"a policy's parameters", inFile(policy, "ValidatingAdmissionPolicy", parameters), "blocker reference a", says("restarts")},
		{"another kind's", inFile("example.com/v1", "Widget", parameters), "warning reference a", says("example.com/v1")},
		{"a version that stays", inFile("example.com/v1", "Widget", refersTo("spec.pen", "example.com/v1", "Widget")), "", nil},
		{"a kind that nothing defines", inFile("example.com/v1", "Widget", refersTo("spec.pen", "third.test/v1", "Pen")), "", nil},
		{"an autoscaler ignores the version", inFile("autoscaling/v2", hpa, scaling("apps/v1beta2", "Deployment")), "", nil},
		{
			"and not the group",
			inFile("autoscaling/v2", hpa, scaling("extensions/v1beta1", "Deployment")),
			"blocker reference a",
			says("apps/v1"),
		},
		{"a live one", func(w *world) {
			w.Evidence.Scan.Referrers = []snapshot.Referrer{{
				Holder: api("autoscaling/v2 horizontalpodautoscalers").ResourceID(), ObjectName: inShop("web"),
				To: scaling("extensions/v1beta1", "Deployment"),
			}}
		}, "blocker reference web", nil},
	})
}

func TestEquivalentMatches(t *testing.T) {
	guarded := func(equivalent bool, today []string, next ...string) func(*world) {
		return func(w *world) {
			w.Now.Install(widgets(today...))
			w.installs(next...)
			w.guard("example.com v1beta1 widgets CREATE").Equivalent = equivalent
		}
	}
	served, switchedOff := []string{"v1*", "v1beta1"}, []string{"v1*", "v1beta1-"}
	play(t, []scene{
		{"a version that is only switched off still matches", guarded(true, served, switchedOff...), "", nil},
		{"but not exactly", guarded(false, served, switchedOff...), "blocker admission-rule gate", nil},
		{"until the CRD drops it", guarded(true, switchedOff, "v1*"), "blocker admission-rule gate", nil},
		{"which changes nothing for an exact rule", guarded(false, switchedOff, "v1*"), "", nil},
		{"the chart's own form of a webhook is judged", func(w *world) {
			guarded(true, served, "v1*")(w)
			own := from("op/templates/a.yaml", manifest("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "gate"))
			own.Admission = w.Evidence.Scan.Admission
			w.Target.Chart = []snapshot.Manifest{own}
		}, "blocker admission-rule gate, info admission-rule gate", says("new.yaml")},
	})
}

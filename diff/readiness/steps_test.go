package readiness

import (
	"testing"

	"recorder/diff/schema/impact"
	"recorder/snapshot"
)

// typed gives each version of a CRD, in order, a schema with those properties.
func (w *world) typed(resource *snapshot.Resource, properties ...string) *snapshot.Resource {
	for i, fields := range properties {
		text := []byte(`{"type":"object","properties":{"spec":{"type":"object","properties":{` + fields + `}}}}`)
		resource.Versions[i].Schema = snapshot.DigestOf(text)
		w.Schemas.(snapshot.Schemas)[resource.Versions[i].Schema] = text
	}
	return resource
}

func TestNoCommandLosesAValue(t *testing.T) {
	const size, glaze = `"size":{"type":"integer"}`, `"size":{"type":"integer"},"glaze":{"type":"string"}`
	stored := func(conversion string, contents *impact.Contents) func(*world) {
		return func(w *world) {
			today := w.typed(widgets("v1", "v1beta1*"), size, glaze)
			today.CRD.Conversion = conversion
			w.Now.Install(today)
			w.Target.CRDs = []*snapshot.Resource{widgets("v1*")}
			w.Target.CRDs[0].CRD.VersionsOnly = true
			w.object(oldWidgets, "a", wrote("app", "example.com/v1beta1", 2*day), wrote("app", "example.com/v1", day))
			w.Evidence.Scan.Lists[0].Count = 1
			w.Trial.Rewrites = map[snapshot.ResourceID]*impact.Contents{today.ResourceID: contents}
		}
	}
	loser := &impact.Affected{ObjectName: inShop("a")}
	loser.Losses = []impact.Loss{{Field: ".spec.glaze", Version: "v1"}}
	const found = "blocker managed-fields a, blocker stored-version widgets.example.com, info object-written a"
	commands := says("kubectl patch widgets.v1.example.com/a", "kubectl get widgets.v1.example.com")
	play(t, []scene{
		{"contents that were not read", stored("None", nil), found, says("!kubectl")},
		{"or not all", stored("None", &impact.Contents{Unread: []string{"forbidden"}}), found, says("!kubectl")},
		{"an object with the value", stored("None", &impact.Contents{Affected: []*impact.Affected{loser}}), found,
			says("!kubectl", "would drop .spec.glaze (not in v1)", "widgets shop/a would lose .spec.glaze")},
		{"none with it", stored("None", &impact.Contents{}), found, commands},
		{"a webhook carries it over", stored("Webhook", nil), found, commands},
	})
}

func TestEntriesMoveFirstWhereANewDefaultBreaksTheApply(t *testing.T) {
	const size = `"size":{"type":"integer"}`
	newer := func(fields string) func(*world) {
		return func(w *world) {
			w.Now.Install(w.typed(widgets("v1*", "v1beta1"), fields, size))
			w.Target.CRDs = []*snapshot.Resource{widgets("v1*", "v1beta1-")}
			w.Target.CRDs[0].CRD.VersionsOnly = true
			w.object(oldWidgets, "a", wrote("app", "example.com/v1beta1", day))
		}
	}
	const found, patchFirst, changeFirst = "blocker object-written a", "1. Move its managedFields", "1. Change the manifest"
	play(t, []scene{
		{"a new field with a default", newer(size + `,"fuel":{"type":"string","default":"wood"}`), found, says(patchFirst)},
		{"one within a list", newer(`"racks":{"type":"array","items":{"type":"object","properties":{"n":{"type":"integer","default":1}}}}`),
			found, says(patchFirst)},
		{"a new field with none", newer(size + `,"fuel":{"type":"string"}`), found, says(changeFirst)},
		{"a default on a field that both have", newer(`"size":{"type":"integer","default":1}`), found, says(changeFirst)},
	})
}

func TestAReplacementThatIsOffByDefaultSaysSo(t *testing.T) {
	policy := func(version string, cluster bool) func(*world) {
		return func(w *world) {
			w.on(34)
			if !cluster {
				w.Now, w.Evidence.Surfaces = snapshot.NewSurface(), nil
			}
			w.Target.Release = 34
			w.file(1, manifest("admissionregistration.k8s.io/"+version, "MutatingAdmissionPolicy", "a"))
		}
	}
	play(t, []scene{
		{"with no cluster, its manifest warns", policy("v1beta1", false), "warning off-by-default a", nil},
		{"a cluster that serves it settles that", policy("v1beta1", true), "", nil},
		{"a fix that offers it says how to switch it on", func(w *world) {
			w.Now, w.Evidence.Surfaces, w.Target.Release = snapshot.NewSurface(), nil, 31
			w.file(1, manifest("networking.k8s.io/v1alpha1", "ServiceCIDR", "a"))
		}, "blocker manifest a", says("networking.k8s.io/v1beta1 is off by default")},
	})
}

func TestACRDThatHelmInstallsIsNotLeftToKubectl(t *testing.T) {
	play(t, []scene{{"its size needs no server-side apply", func(w *world) {
		w.installs("v1*", "v1beta1")
		w.Target.CRDs[0].CRD.AppliedBytes = 250 << 10
		crd := w.object("apiextensions.k8s.io/v1 customresourcedefinitions", "widgets.example.com")
		crd.Namespace, crd.Helm.Owner = "", inShop("till")
	}, "info crd-size widgets.example.com", says("!kubectl")}})
}

func TestTwoEditsOfOneObjectAreOnePatch(t *testing.T) {
	version := snapshot.ParseGroupVersion
	object := &snapshot.Object{Writes: []snapshot.Write{wrote("app", "x/v1alpha1", 2*day), wrote("app", "x/v1beta1", day)}}
	from := func(old string) Edit {
		return Edit{Object: object, Entries: []Move{{version(old), version("x/v1")}}}
	}
	const want = `[{"op":"test","path":"/metadata/managedFields/1/apiVersion","value":"x/v1beta1"},` +
		`{"op":"test","path":"/metadata/managedFields/0/apiVersion","value":"x/v1alpha1"},` +
		`{"op":"test","path":"/metadata/managedFields/0/manager","value":"app"},` +
		`{"op":"test","path":"/metadata/managedFields/1/apiVersion","value":"x/v1beta1"},` +
		`{"op":"test","path":"/metadata/managedFields/1/manager","value":"app"},` +
		`{"op":"replace","path":"/metadata/managedFields/1/apiVersion","value":"x/v1"},{"op":"remove","path":"/metadata/managedFields/0"}]`
	if got := from("x/v1alpha1").With(from("x/v1beta1")).Patch().Text; got != want {
		t.Errorf("got %s", got)
	}
}

package readiness

import (
	"slices"
	"strings"
	"testing"

	"recorder/snapshot"
)

const widgetsCRD = "widgets.example.com"

func from(file string, m snapshot.Manifest) snapshot.Manifest {
	m.File, m.ChartFile = "new.yaml", snapshot.ChartFile(file)
	return m
}

func crdManifest(name string) snapshot.Manifest {
	return manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", name)
}

var operatorAccount = manifest("v1", "ServiceAccount", "op")

// installedByHelm makes the release shop/till of the chart op, and a target that is that chart with these manifests.
func (w *world) installedByHelm(held []snapshot.Manifest, chart ...snapshot.Manifest) *snapshot.HelmRelease {
	w.release(append(slices.Clone(held), operatorAccount)...)
	release := &w.Evidence.Scan.Releases[len(w.Evidence.Scan.Releases)-1]
	release.Chart, release.ChartVersion = "op", "1.0.0"
	other := widgets("v1*")
	other.Name, other.Kind = "gadgets", "Gadget"
	w.Target = Target{CRDs: []*snapshot.Resource{other}, Chart: append(chart, from("op/templates/a.yaml", operatorAccount))}
	if slices.ContainsFunc(chart, func(m snapshot.Manifest) bool { return m.Name == widgetsCRD }) {
		w.installs("v1*", "v1beta1")
	}
	return release
}

// hasWidgets lists the widgets, and their CRD with some marks.
func (w *world) hasWidgets(marks snapshot.HelmMarks, names ...string) {
	list := snapshot.ObjectList{ResourceID: api(oldWidgets).ResourceID(), Count: len(names)}
	for _, name := range names {
		list.Objects = append(list.Objects, snapshot.Object{ObjectName: inShop(name)})
	}
	definition := snapshot.Object{Name: widgetsCRD, Helm: marks}
	w.Evidence.Scan.Lists = append(
		w.Evidence.Scan.Lists,
		list,
		snapshot.ObjectList{ResourceID: crds, Objects: []snapshot.Object{definition}},
	)
}

func TestAChartAsARelease(t *testing.T) {
	holdsCRD := []snapshot.Manifest{crdManifest(widgetsCRD)}
	templated, inCRDs := from("op/templates/crds.yaml", holdsCRD[0]), from("op/charts/sub/crds/a.yaml", holdsCRD[0])
	oldWidget := manifest("example.com/v1beta1", "Widget", "default")
	var unmarked snapshot.HelmMarks
	play(t, []scene{
		{"a CRD that stays in the templates", func(w *world) {
			w.installedByHelm(holdsCRD, templated)
			w.hasWidgets(unmarked, "a")
		}, "", nil},
		{"a CRD that leaves the chart", func(w *world) {
			w.installedByHelm(holdsCRD)
			w.hasWidgets(unmarked, "a", "b")
		}, "blocker crd-deleted " + widgetsCRD, says("shop/a", "shop/b", "resource-policy=keep")},
		{"or moves to crds/", func(w *world) {
			w.installedByHelm(holdsCRD, inCRDs)
			w.hasWidgets(unmarked, "a")
		}, "blocker crd-deleted " + widgetsCRD, nil},
		{"or becomes a hook", func(w *world) {
			hook := templated
			hook.Hooks = []string{"pre-upgrade"}
			w.installedByHelm(holdsCRD, hook)
			w.hasWidgets(unmarked, "a")
		}, "blocker crd-deleted " + widgetsCRD, nil},
		{"with no objects, only its callers break", func(w *world) {
			w.installedByHelm(holdsCRD)
			w.hasWidgets(unmarked)
			w.call("ci poller/1", snapshot.List, "example.com/v1 widgets", day)
		}, "blocker client-calls poller, info crd-deleted " + widgetsCRD, nil},
		{"with objects unlisted", func(w *world) { w.installedByHelm(holdsCRD) }, "warning crd-deleted " + widgetsCRD, nil},
		{"kept, its objects are left behind", func(w *world) {
			w.installedByHelm(holdsCRD)
			w.hasWidgets(snapshot.HelmMarks{Kept: true}, "a")
		}, "warning objects-left-behind " + widgetsCRD + ", info crd-deleted " + widgetsCRD, nil},
		{"so are those of a CRD from crds/", func(w *world) {
			w.installedByHelm(nil).CRDsFolder = []string{widgetsCRD}
			w.hasWidgets(unmarked, "a")
		}, "warning objects-left-behind " + widgetsCRD, says("shop/a", "--include-crds")},
		{"a file of CRDs cut from the chart deletes nothing", func(w *world) {
			w.installedByHelm(holdsCRD)
			w.Target.Chart = []snapshot.Manifest{from("op/templates/crds.yaml", crdManifest("gadgets.example.com"))}
			w.hasWidgets(unmarked, "a")
		}, "", nil},
		{"nor does a subchart of the release", func(w *world) {
			w.installedByHelm(append(holdsCRD, manifest("v1", "Service", "a"), manifest("v1", "Service", "b"))).Chart = "platform"
			w.hasWidgets(unmarked, "a")
		}, "", nil},
		{"a renamed chart does", func(w *world) {
			w.installedByHelm(holdsCRD).Chart = "old-name"
			w.hasWidgets(unmarked, "a")
		}, "blocker crd-deleted " + widgetsCRD, nil},
		{"a CRD that enters the templates", func(w *world) {
			w.installedByHelm(nil, templated)
			w.hasWidgets(unmarked)
		}, "blocker helm-ownership " + widgetsCRD, says("release-name=till", "release-namespace=shop", "managed-by=Helm")},
		{"with the release's marks", func(w *world) {
			w.installedByHelm(nil, templated)
			w.hasWidgets(snapshot.HelmMarks{Owner: inShop("till")})
		}, "", nil},
		{"with another's", func(w *world) {
			w.installedByHelm(nil, templated)
			w.hasWidgets(snapshot.HelmMarks{Owner: inShop("other")})
		}, "blocker helm-ownership " + widgetsCRD, says("shop/other", "resource-policy=keep")},
		{"its own release may hold the version that its templates drop", func(w *world) {
			w.installedByHelm(append(holdsCRD, oldWidget), templated)
			w.installs("v1*", "v1beta1-")
		}, "warning helm-rollback till, info helm-release till", says("Widget default")},
		{"but not one that goes before Helm runs", func(w *world) {
			w.installedByHelm([]snapshot.Manifest{oldWidget}, inCRDs)
			w.installs("v1*", "v1beta1-")
		}, "blocker helm-release till, warning helm-rollback till", nil},
		{"a new storage version ends rollbacks", func(w *world) {
			w.installedByHelm(holdsCRD, templated)
			w.installs("v2*", "v1", "v1beta1")
		}, "warning helm-rollback till", says("lacks v2")},
		{"an object cannot arrive with its version", func(w *world) {
			w.installedByHelm(holdsCRD, templated, from("op/templates/w.yaml", manifest("example.com/v2", "Widget", "early")))
			w.installs("v2", "v1*", "v1beta1")
		}, "blocker chart-order early", nil},
		{"the chart's own manifests are judged, in any group", func(w *world) {
			w.installedByHelm(nil, from("op/templates/a.yaml", manifest("extensions/v1beta1", "Ingress", "own")))
			w.file(1, manifest("extensions/v1beta1", "Ingress", "unrelated"))
		}, "blocker manifest own, warning manifest unrelated", says("no part in it")},
	})
}

func TestWhichReleaseAChartUpgrades(t *testing.T) {
	twoAlike := func(asked snapshot.ObjectName) *world {
		w := newWorld()
		w.installedByHelm(nil).Namespace = "staging"
		w.installedByHelm(nil)
		w.Target.HelmRelease = asked
		return w
	}
	for asked, wantGap := range map[snapshot.ObjectName]bool{{}: true, inShop("till"): false, inShop("tlil"): true} {
		report := twoAlike(asked).assess(t)
		if slices.Contains(gapsOf(report), "release partial") != wantGap {
			t.Errorf("asked for %q: %v", asked, report.Coverage)
		}
		if !wantGap && !strings.HasSuffix(report.Target, "Helm release shop/till (now op 1.0.0)") {
			t.Errorf("the target is %q", report.Target)
		}
	}
}

func TestAChartThatMayUpgradeAReleaseOfAnotherName(t *testing.T) {
	for kept, want := range map[bool][]string{false: {"release partial"}, true: nil} {
		w := newWorld()
		gadgets := crdManifest("gadgets.example.com")
		held := []snapshot.Manifest{crdManifest(widgetsCRD), gadgets, manifest("v1", "Service", "a"), manifest("v1", "Service", "b")}
		w.installedByHelm(held, from("op/templates/crds.yaml", gadgets)).Chart = "platform"
		w.hasWidgets(snapshot.HelmMarks{Kept: kept}, "a")
		if gaps := gapsOf(w.assess(t)); !slices.Equal(gaps, want) {
			t.Errorf("kept is %t, and the gaps are %q", kept, gaps)
		}
	}
}

func TestAChartOfCRDsAndAReleaseWhoseChartIsUnknown(t *testing.T) {
	w := newWorld()
	gadgets := crdManifest("gadgets.example.com")
	release := w.installedByHelm(nil)
	release.Chart, release.Manifests = "", []snapshot.Manifest{crdManifest(widgetsCRD), gadgets}
	w.Target.Chart = []snapshot.Manifest{from("op/templates/crds.yaml", gadgets)}
	w.hasWidgets(snapshot.HelmMarks{}, "a")
	if gaps := gapsOf(w.assess(t)); !slices.Equal(gaps, []string{"release partial"}) {
		t.Errorf("the gaps are %q", gaps)
	}
}

func TestADeletedCRDConcernsItsObjectsAndItsRelease(t *testing.T) {
	for name, policy := range map[string]Policy{
		"the objects' namespace":  {Namespaces: []string{"shop"}},
		"the release's namespace": {Namespaces: []string{"ops"}},
		"the objects' owner":      {OwnerLabel: "team", Owners: []string{"retail"}},
	} {
		w := newWorld()
		w.installedByHelm([]snapshot.Manifest{crdManifest(widgetsCRD)}).Namespace = "ops"
		w.hasWidgets(snapshot.HelmMarks{}, "a")
		w.Evidence.Scan.Namespaces = []snapshot.Namespace{{Name: "shop", Labels: "team=retail"}}
		w.Policy = policy
		if report := w.assess(t); report.Verdict != Blocked {
			t.Errorf("narrowed to %s, it is %s", name, report.Verdict)
		}
	}
}

func TestAChartRenderedWithoutItsNamespace(t *testing.T) {
	w := newWorld()
	w.installedByHelm([]snapshot.Manifest{crdManifest(widgetsCRD)}, from("op/templates/crds.yaml", crdManifest(widgetsCRD)))
	w.installs("v1*", "v1beta1-")
	w.Target.Chart[1].Namespace = "default"
	w.call("system:serviceaccount:shop:op op/1", snapshot.List, oldWidgets, day)
	w.call("system:serviceaccount:default:op op/1", snapshot.List, oldWidgets, day)
	report := w.assess(t)
	if report.Count(Blocker) != 1 || report.Findings[0].Namespace != "default" {
		t.Errorf("got %+v", report.Findings)
	}
}

func TestAChartThatHasLostItsCommentsIsIncomplete(t *testing.T) {
	w := newWorld()
	w.installedByHelm([]snapshot.Manifest{crdManifest(widgetsCRD)}, crdManifest(widgetsCRD))
	w.Target.Chart[1].ChartFile, w.Target.Chart[1].Labels = "", snapshot.ManagedByLabel+"=Helm"
	w.hasWidgets(snapshot.HelmMarks{}, "a")
	if gaps := gapsOf(w.assess(t)); !slices.Equal(gaps, []string{"release partial"}) {
		t.Errorf("the gaps are %q", gaps)
	}
}

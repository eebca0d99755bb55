package readiness

import (
	"fmt"
	"strings"
	"testing"

	"recorder/snapshot"
	"recorder/snapshot/catalog"
)

const oldSecrets = "external-secrets.io/v1beta1 externalsecrets"

func operatorAt(text string) catalog.Target {
	target, err := catalog.ParseTarget(text)
	if err != nil {
		panic(err)
	}
	return target
}

func (w *world) runs(operator string) { operatorAt(operator).Install(w.Now) }

func (w *world) upgrades(operator string) {
	w.Target = Target{Operators: []catalog.Target{operatorAt(operator)}}
}

func (w *world) withoutCluster() { w.Now, w.Evidence.Surfaces = snapshot.NewSurface(), nil }

func TestVersionsThatAnOperatorDrops(t *testing.T) {
	secret := manifest("external-secrets.io/v1beta1", "ExternalSecret", "db")
	play(t, []scene{
		{"with no cluster, a later release's drop warns", func(w *world) {
			w.withoutCluster()
			w.file(1, secret)
		}, "warning manifest db", says("Dropped in external-secrets 0.17", "Change the manifest to external-secrets.io/v1")},
		{"a successor that the cluster lacks is named, and not yet advised", func(w *world) {
			w.runs("external-secrets=0.14")
			w.object(oldSecrets, "db", wrote("kubectl", "external-secrets.io/v1beta1", day))
		}, "warning object-written db", says("Dropped in external-secrets 0.17", "served from 0.16", "!Change the", "!v1alpha1")},
		{"the release before the drop is clear", func(w *world) {
			w.withoutCluster()
			w.upgrades("external-secrets=0.16")
			w.file(1, secret)
		}, "", nil},
		{"the release that drops it blocks", func(w *world) {
			w.withoutCluster()
			w.upgrades("external-secrets=v0.17.0")
			w.file(1, secret)
		}, "blocker manifest db", says("Dropped in external-secrets 0.17: applying")},
		{"a version that has yet to come blocks, and is not called dropped", func(w *world) {
			w.withoutCluster()
			w.upgrades("flux=2.1")
			w.file(1, manifest("helm.toolkit.fluxcd.io/v2beta2", "HelmRelease", "shop"))
		}, "blocker manifest shop", says("!Dropped")},
		{"a kind that moves to another group", func(w *world) {
			w.withoutCluster()
			w.upgrades("traefik=3.0")
			w.file(1, manifest("traefik.containo.us/v1alpha1", "Middleware", "strip"))
		}, "blocker manifest strip", says("Change the manifest to traefik.io/v1alpha1")},
		{"objects of a kind that ends", func(w *world) {
			w.runs("karpenter=0.32")
			w.upgrades("karpenter=0.33")
			w.object("karpenter.sh/v1alpha5 provisioners", "default")
		}, "blocker no-successor default", says("Dropped in karpenter 0.33")},
		{"objects do not follow their kind to another group", func(w *world) {
			w.runs("traefik=2.11")
			w.upgrades("traefik=3.0")
			w.object("traefik.containo.us/v1alpha1 middlewares", "strip", wrote("kubectl", "traefik.containo.us/v1alpha1", day))
		}, "blocker no-successor strip", says("Create it anew as traefik.io/v1alpha1", "!survives", "!managedFields")},
		{"nor in a later release", func(w *world) {
			w.runs("traefik=2.11")
			w.object("traefik.containo.us/v1alpha1 middlewares", "strip", wrote("kubectl", "traefik.containo.us/v1alpha1", day))
		}, "warning no-successor strip", says("Dropped in traefik 3.0", "Create it anew as traefik.io/v1alpha1")},
		{"another project's kind in the same group is left alone", func(w *world) {
			w.withoutCluster()
			w.upgrades("argo-cd=3.0")
			w.file(1, manifest("argoproj.io/v1alpha1", "Workflow", "build"))
		}, "", nil},
		{"an experimental kind is not taken for removed", func(w *world) {
			w.runs("gateway-api=1.2")
			w.upgrades("gateway-api=1.3")
			w.object("gateway.networking.k8s.io/v1alpha2 tcproutes", "db", wrote("kubectl", "gateway.networking.k8s.io/v1alpha2", day))
		}, "", nil},
		{"with no cluster to show the channel, a version that only one drops warns", func(w *world) {
			w.withoutCluster()
			w.upgrades("gateway-api=1.1")
			w.file(1, manifest("gateway.networking.k8s.io/v1alpha2", "ReferenceGrant", "db"))
		}, "warning manifest db", says("Dropped in gateway-api 1.1 (standard CRDs)")},
		{"what is broken in other groups does not block, even beside another operator's CRDs", func(w *world) {
			w.upgrades("external-secrets=0.17")
			w.installs("v1*", "v1beta1")
			w.file(1, secret)
			w.file(2, manifest("extensions/v1beta1", "Ingress", "old"))
		}, "blocker manifest db, warning manifest old", nil},
		{"the operator's own writes go with its Helm release", func(w *world) {
			w.runs("external-secrets=0.16")
			w.upgrades("external-secrets=0.17")
			w.release(manifest("v1", "ServiceAccount", "external-secrets"))
			w.Evidence.Scan.Releases[0].Chart = "external-secrets"
			w.object(oldSecrets, "db", wrote("external-secrets", "external-secrets.io/v1beta1", day))
		}, "info object-written db", nil},
	})
}

func TestWhatTheCatalogCannotVouchFor(t *testing.T) {
	routes := "gateway.networking.k8s.io/v1 httproutes"
	withObjects := func(w *world) {
		w.Evidence.Scan.Lists = []snapshot.ObjectList{{ResourceID: api(routes).ResourceID(), Count: 1}}
	}
	withCertificate := func(w *world) {
		w.withoutCluster()
		w.file(1, manifest("cert-manager.io/v1", "Certificate", "shop"))
	}
	for _, test := range []struct {
		name, target string
		setup        func(*world)
		want         string
	}{
		{"a schema that breaks, of a kind in use", "gateway-api=1.4", withObjects, "incomplete give-crds httproutes"},
		{"the same with no objects", "gateway-api=1.4", func(*world) {}, "ready"},
		{"the same with a manifest", "gateway-api=1.4", func(w *world) {
			w.file(1, manifest("gateway.networking.k8s.io/v1", "HTTPRoute", "shop"))
		}, "incomplete give-crds httproutes"},
		{"the release that is installed", "gateway-api=1.2", withObjects, "ready"},
		{"with no cluster", "gateway-api=1.4", func(w *world) {
			w.withoutCluster()
			w.file(1, manifest("gateway.networking.k8s.io/v1", "HTTPRoute", "shop"))
		}, "ready"},
		{"an earlier patch release", "gateway-api=v1.2.0", withObjects, "ready"},
		{"an earlier patch release that a later one mends", "cert-manager=v1.19.0", withCertificate, "incomplete give-crds certificates"},
		{"that later one", "cert-manager=v1.19.1", withCertificate, "ready"},
		{"a patch release newer than the catalog", "gateway-api=v1.2.99", withObjects, "incomplete newer-catalog"},
		{"a release newer than the catalog", "gateway-api=99.0", func(w *world) { w.withoutCluster() }, "incomplete newer-catalog"},
	} {
		w := newWorld()
		w.runs("gateway-api=1.2")
		w.upgrades(test.target)
		test.setup(w)
		report := w.assess(t)
		coverage := coverageOf(report.Coverage, SourceCatalog)
		got := fmt.Sprint(report.Verdict, " ", coverage.Remedy)
		for _, unread := range coverage.Unread {
			plural, _, _ := strings.Cut(unread, ".")
			got += " " + plural
		}
		got = strings.TrimSpace(got)
		if got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestTheFirstReleaseThatBreaksSomething(t *testing.T) {
	for apiVersion, want := range map[string]string{
		"helm.toolkit.fluxcd.io/v2beta1": "2.7",
		"helm.toolkit.fluxcd.io/v2beta2": "2.8",
		"helm.toolkit.fluxcd.io/v2":      "",
	} {
		w := newWorld()
		w.runs("flux=2.6")
		w.object(apiVersion+" helmreleases", "shop", wrote("kubectl", apiVersion, day))
		w.file(1, manifest("extensions/v1beta1", "Ingress", "broken-today"))
		first, err := FirstBreak(w.Input, catalog.Installed(w.Now, nil)[0])
		got := ""
		if first != nil {
			got = first.Release.String()
		}
		if err != nil || got != want {
			t.Errorf("%s: got %+v (%v), want %q", apiVersion, first, err, want)
		}
	}
}

func BenchmarkLearnCatalog(b *testing.B) {
	for b.Loop() {
		newUpgrade(snapshot.NewSurface(), snapshot.NewSurface(), nil).learnCatalog(Target{})
	}
}

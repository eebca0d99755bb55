//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"recorder/cmd/recorder/internal/controlplane"
	"recorder/diff/readiness"
)

// operatorChart is one release of a chart, each of which has a group of its own.
type operatorChart struct{ templates, crds []string }

func (s *site) writeChart(name string, chart operatorChart) {
	s.ok(os.RemoveAll(filepath.Join(s.dir, name)))
	s.write(name+"/Chart.yaml", "apiVersion: v2\nversion: 1.0.0\nname: "+name)
	s.write(name+"/templates/all.yaml", strings.Join(append(chart.templates, siteObject("v1", "ServiceAccount", name)), "\n---\n"))
	if len(chart.crds) > 0 {
		s.write(name+"/crds/all.yaml", "---\n"+strings.Join(chart.crds, "\n---\n"))
	}
}

// installChart returns once the server takes objects of the kinds.
func (s *site) installChart(name string, chart operatorChart, plurals ...string) {
	s.writeChart(name, chart)
	s.ok(s.sh(fmt.Sprintf("helm upgrade --install %s ./%[1]s", name), ""))
	for _, plural := range plurals {
		s.until(plural, func() bool { return s.sh("rm -rf .kube; kubectl get "+plural, "") == nil })
	}
}

// predictChart renders the next release of a chart, and gives the report on it.
func (s *site) predictChart(name string, chart operatorChart) readiness.Report {
	s.writeChart(name, chart)
	s.ok(s.sh(fmt.Sprintf("helm template %s ./%[1]s --include-crds >%[1]s.yaml", name), ""))
	recorder := newCLI(s.t, s.Kubeconfig(controlplane.Admin))
	return verdictOf(recorder, "report", "--live", "--skip", "audit", "--crds", filepath.Join(s.dir, name+".yaml"))
}

func (s *site) runFixes(report readiness.Report) {
	for _, finding := range blockersOf(report) {
		for _, step := range finding.Steps {
			s.ok(s.sh(step.Run, ""))
		}
	}
}

func wantWarning(t *testing.T, report readiness.Report, rule readiness.Rule) {
	t.Helper()
	warns := func(f readiness.Finding) bool { return f.Rule == rule && f.Severity == readiness.Warning }
	if report.Verdict != readiness.Ready || !slices.ContainsFunc(report.Findings, warns) {
		t.Errorf("%s, and no warning by %s: %v %v", report.Verdict, rule, report.Findings, report.Coverage)
	}
}

func TestWhatHelmDoesToCRDs(t *testing.T) {
	all := newSite(t, "1.34")
	crd := func(kind string, versions ...string) []string { return []string{siteCRD(kind, "Cluster", versions...)} }

	t.Run("it deletes one that moves to crds/, unless it is kept", func(t *testing.T) {
		s := all.in(t)
		both := slices.Concat(crd("Oven", "v1*"), crd("Tray", "v1*"))
		s.installChart("moved", operatorChart{templates: both}, "ovens", "trays")
		s.ok(s.apply(siteObject("bakery.test/v1", "Oven", "precious")), s.apply(siteObject("bakery.test/v1", "Tray", "precious")))
		report := s.predictChart("moved", operatorChart{crds: both})
		wantBlockers(t, report, "crd-deleted ovens.bakery.test", "crd-deleted trays.bakery.test")
		if !strings.Contains(report.Target, "default/moved (now moved 1.0.0)") {
			t.Errorf("the target is %q", report.Target)
		}
		s.ok(s.sh(report.Findings[0].Steps[0].Run, ""))
		wantBlockers(t, s.predictChart("moved", operatorChart{crds: both}), "crd-deleted trays.bakery.test")
		s.ok(s.sh("helm upgrade moved ./moved", ""))
		s.untilGone("/apis/bakery.test/v1/trays/precious")
		s.ok(s.get("setup/1", "/apis/bakery.test/v1/ovens/precious"))
	})
	t.Run("it deletes the last one of a chart, whichever namespace is asked about", func(t *testing.T) {
		s := all.in(t)
		s.installChart("emptied", operatorChart{templates: []string{siteCRD("Rack", "Namespaced", "v1*")}}, "racks")
		s.ok(s.apply(siteObject("bakery.test/v1", "Rack", "precious", "namespace: kube-public")))
		wantBlockers(t, s.predictChart("emptied", operatorChart{}), "crd-deleted racks.bakery.test")
		recorder := newCLI(t, s.Kubeconfig(controlplane.Admin))
		chart := filepath.Join(s.dir, "emptied")
		for _, namespace := range []string{"default", "kube-public"} {
			report := verdictOf(recorder, "report", "--live", "--skip", "audit", "--namespace", namespace, "--crds", chart)
			wantBlockers(t, report, "crd-deleted racks.bakery.test")
		}
	})
	t.Run("it deletes one that only an install has", func(t *testing.T) {
		s := all.in(t)
		s.installChart("once", operatorChart{templates: slices.Concat(crd("Sieve", "v1*"), crd("Ladle", "v1*"))}, "sieves")
		s.ok(s.apply(siteObject("bakery.test/v1", "Sieve", "precious")))
		s.writeChart("once", operatorChart{templates: crd("Ladle", "v1*")})
		s.write("once/templates/sieve.yaml", "{{ if .Release.IsInstall }}\n"+crd("Sieve", "v1*")[0]+"\n{{ end }}")
		recorder := newCLI(t, s.Kubeconfig(controlplane.Admin))
		report := verdictOf(recorder, "report", "--live", "--skip", "audit", "--crds", filepath.Join(s.dir, "once"))
		wantBlockers(t, report, "crd-deleted sieves.bakery.test")
		s.ok(s.sh("helm upgrade once ./once", ""))
		s.untilGone("/apis/bakery.test/v1/sieves/precious")
	})
	t.Run("it upgrades with the release's own values, so a verdict needs them", func(t *testing.T) {
		s := all.in(t)
		s.writeChart("valued", operatorChart{templates: crd("Mould", "v1*")})
		s.write("valued/templates/password.yaml", `{{ if .Release.IsUpgrade }}{{ fail "give the old password" }}{{ end }}`)
		s.ok(s.sh("helm install valued ./valued --set replicas=2 && helm get values valued -o yaml >values.yaml", ""))
		recorder := newCLI(t, s.Kubeconfig(controlplane.Admin))
		question := []string{"report", "--live", "--skip", "audit", "--crds", filepath.Join(s.dir, "valued")}
		if report := verdictOf(recorder, question...); report.Verdict != readiness.Incomplete {
			t.Errorf("with no values it is %s: %v", report.Verdict, report.Coverage)
		}
		question = append(question, "--values", filepath.Join(s.dir, "values.yaml"))
		if report := verdictOf(recorder, question...); report.Verdict != readiness.Ready {
			t.Errorf("with the values it is %s: %v", report.Verdict, report.Coverage)
		}
	})
	t.Run("it refuses one that moves to templates/, until it is given to the release", func(t *testing.T) {
		s := all.in(t)
		s.installChart("adopted", operatorChart{crds: crd("Bowl", "v1*")}, "bowls")
		next := operatorChart{templates: crd("Bowl", "v1*")}
		report := s.predictChart("adopted", next)
		wantBlockers(t, report, "helm-ownership bowls.bakery.test")
		if err := s.sh("helm upgrade adopted ./adopted", ""); err == nil || !strings.Contains(err.Error(), "invalid ownership") {
			t.Errorf("the upgrade gives %v", err)
		}
		s.runFixes(report)
		wantBlockers(t, s.predictChart("adopted", next))
		s.ok(s.sh("helm upgrade adopted ./adopted", ""))
	})
	t.Run("it leaves one from crds/ behind", func(t *testing.T) {
		s := all.in(t)
		s.installChart("renamed", operatorChart{crds: slices.Concat(crd("Whisk", "v1*"), crd("Mixer", "v1*"))}, "whisks")
		s.ok(s.apply(siteObject("bakery.test/v1", "Whisk", "stranded")))
		wantWarning(t, s.predictChart("renamed", operatorChart{crds: crd("Mixer", "v1*")}), readiness.ObjectsLeftBehind)
	})
	t.Run("it moves its own object off a version, and cannot go back", func(t *testing.T) {
		s := all.in(t)
		with := func(version string, versions ...string) operatorChart {
			return operatorChart{templates: append(crd("Cake", versions...), siteObject("bakery.test/"+version, "Cake", "own"))}
		}
		s.installChart("own", operatorChart{templates: crd("Cake", "v1*", "v1beta1")}, "cakes")
		s.installChart("own", with("v1beta1", "v1*", "v1beta1"))

		wantBlockers(
			t,
			s.predictChart("own", with("v2", "v2", "v1*", "v1beta1")),
			"chart-order "+s.lineOf("own.yaml", "bakery.test/v2")+" Cake own",
		)
		if err := s.sh("helm upgrade own ./own", ""); err == nil || !strings.Contains(err.Error(), "no matches for kind") {
			t.Errorf("the upgrade gives %v", err)
		}
		wantWarning(t, s.predictChart("own", with("v1", "v1*", "v1beta1-")), readiness.HelmRollback)
		s.ok(s.sh("helm upgrade own ./own", ""))
		s.untilGone("/apis/bakery.test/v1beta1/cakes")
		if s.sh("rm -rf .kube; helm rollback own", "") == nil {
			t.Error("the rollback works")
		}
	})
	t.Run("a policy's parameters and an autoscaler's target are read", func(t *testing.T) {
		s := all.in(t)
		s.ok(
			s.define(siteCRD("Limit", "Cluster", "v1*", "v1beta1")),
			s.apply(siteObject("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", "ceiling", "",
				`spec: {paramKind: {apiVersion: bakery.test/v1beta1, kind: Limit}, validations: [{expression: "true"}],`,
				`  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]}}`)),
			s.call("setup/1", http.MethodPost, "/apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers",
				siteObject("autoscaling/v2", "HorizontalPodAutoscaler", "stuck", "",
					"spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: extensions/v1beta1, kind: Deployment, name: web}}")),
		)
		recorder, live := newCLI(t, s.Kubeconfig(controlplane.Admin)), []string{"report", "--live", "--skip", "audit"}
		wantBlockers(
			t,
			verdictOf(recorder, append(live, "--crds", s.write("limits.yaml", siteCRD("Limit", "Cluster", "v1*", "v1beta1-")))...),
			"reference validatingadmissionpolicies.admissionregistration.k8s.io ceiling",
		)
		wantBlockers(
			t,
			verdictOf(recorder, append(live, "--target", "current")...),
			"reference horizontalpodautoscalers.autoscaling default/stuck",
		)
	})
}

// lineOf gives the path and line at which a file first holds a text.
func (s *site) lineOf(name, text string) string {
	path := filepath.Join(s.dir, name)
	before, _, _ := strings.Cut(string(must(os.ReadFile(path))(s.t)), text)
	return fmt.Sprintf("%s:%d", path, 1+strings.Count(before, "\n"))
}

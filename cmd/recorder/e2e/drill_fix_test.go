//go:build e2e

package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"recorder/cmd/recorder/internal/controlplane"
	"recorder/diff/readiness"
)

func TestPrintedFixesClearTheirFindings(t *testing.T) {
	// RBAC allows nearly any name.
	const hostile = `--all, a=b '$(touch spoiled)' "; touch spoiled; ` + "`touch spoiled`-"
	s := newSite(t, "1.21")
	s.ok(
		s.define(siteCRD("Oven", "Namespaced", "v1beta1*", "v1")),
		s.define(siteCRD("Tray", "Cluster", "v1beta1*", "v1")),
		s.create("/apis/bakery.test/v1/namespaces/default/ovens", siteObject("bakery.test/v1", "Oven", "brick")),
		s.create("/apis/bakery.test/v1/trays", siteObject("bakery.test/v1", "Tray", "steel")),
		s.define(siteCRD("Tray", "Cluster", "v1beta1", "v1*")),
		s.apply(
			siteObject("bakery.test/v1beta1", "Oven", "stone", "namespace: kube-public", "spec: {heat: 1}"),
			"--server-side --field-manager=bootstrap",
		),
		s.apply(siteObject(drillRBAC+"v1beta1", "ClusterRole", hostile)),
		s.apply(drillRoute("extensions/v1beta1", "parent")),
	)
	const roles = "/apis/" + drillRBAC + "v1/namespaces/default/roles"
	s.ok(
		s.create(
			roles,
			siteObject(drillRBAC+"v1", "Role", hostile, "labels: {owned: a}, "+s.ownedBy(drillRoutes+"/parent", "extensions/v1beta1")),
		),
	)
	crds := []string{siteCRD("Oven", "Namespaced", "v1*"), siteCRD("Tray", "Cluster", "v1*")}
	question := []string{"report", "--target", "1.22", "--crds", s.write("crds.yaml", strings.Join(crds, "---\n"))}
	recorder := newCLI(t, s.Kubeconfig(controlplane.Admin))
	look := func() []readiness.Finding {
		recorder.run(0, "snapshot")
		recorder.run(0, "ingest", s.AuditLog())
		return blockersOf(verdictOf(recorder, question...))
	}

	var fixed []readiness.Rule
	for blockers := look(); len(blockers) > 0; {
		// One at a time, since the patch for managed-fields clears that object's object-written too.
		finding := blockers[0]
		for _, step := range finding.Steps {
			s.ok(s.sh(step.Run, ""))
		}
		fixed, blockers = append(fixed, finding.Rule), look()
		if slices.ContainsFunc(blockers, func(f readiness.Finding) bool { return f.ID == finding.ID }) {
			t.Fatalf("%s still blocks by %s after:\n%s\n%v", finding.Subject, finding.Rule, finding.Fix, finding.Evidence)
		}
	}
	slices.Sort(fixed)
	want := []readiness.Rule{
		readiness.ManagedFields,
		readiness.ObjectWritten,
		readiness.ObjectWritten,
		readiness.OwnerReference,
		readiness.StoredVersion,
		readiness.StoredVersion,
	}
	if delta := cmp.Diff(want, fixed); delta != "" {
		t.Errorf("rules fixed (-want +got):\n%s", delta)
	}
	if _, err := os.Stat(filepath.Join(s.dir, "spoiled")); err == nil {
		t.Error("a name ran as a command")
	}
	// With no audit log, only a restart clears the metric that the old calls set.
	s.upgrade("1.21")
	if report := verdictOf(recorder, append(question, "--live", "--skip", "audit")...); report.Verdict != readiness.Ready {
		t.Errorf("without audit the verdict is %s: %v", report.Verdict, report.Findings)
	}

	s.ok(s.define(crds[0]), s.define(crds[1]))
	s.upgrade("1.22")
	s.ok(
		s.get("setup/1", "/apis/bakery.test/v1/ovens"), s.get("setup/1", "/apis/bakery.test/v1/trays/steel"),
		s.apply(siteObject("bakery.test/v1", "Oven", "stone", "namespace: kube-public", "spec: {fuel: wood}"), "--server-side"),
		s.apply(siteObject(drillRBAC+"v1", "ClusterRole", hostile)),
		s.StartControllers(t.Context()),
		s.call("setup/1", http.MethodDelete, drillRoutes+"/parent", ""),
	)
	s.until("the dependent to be collected", func() bool {
		body, err := s.Client(controlplane.Admin, "setup/1").Get(t.Context(), roles+"?labelSelector=owned")
		return err == nil && strings.Contains(string(body), `"items":[]`)
	})
}

//go:build e2e

package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"recorder/diff/plan"
	"recorder/diff/readiness"
)

func TestAPlanLeadsAcrossThreeKubernetesReleases(t *testing.T) {
	p := newPlanner(newSite(t, "1.29"))
	const flow = "flowcontrol.apiserver.k8s.io/"
	level := func(apiVersion, name string) string {
		return siteObject(apiVersion, "PriorityLevelConfiguration", name, "labels: {team: edge}",
			"spec: {type: Limited, limited: {limitResponse: {type: Reject}}}")
	}
	const configMaps, parent = "/api/v1/namespaces/default/configmaps", "/apis/" + flow + "v1/prioritylevelconfigurations/parent"
	p.ok(p.apply(level(flow+"v1beta3", "applied")), p.apply(level(flow+"v1", "parent")))
	p.ok(p.helm("", "limits", level(flow+"v1beta3", "charted")))
	p.ok(p.create(configMaps, siteObject("v1", "ConfigMap", "child", p.ownedBy(parent, flow+"v1beta3"))))
	question := []string{"--target", "1.32", "--manifests", p.write("git/level.yaml", level(flow+"v1beta3", "filed"))}

	want := []string{"1.30", "1.31", "1.32"}
	first := p.plan(question...)
	if got := targetsOf(first); !slices.Equal(got, want) || len(first.Stages[0].Steps) != 2 || first.Count(readiness.Blocker) != 4 {
		t.Fatalf("want four blockers, and none in the first of three stages:\n%s", p.output("table", question...))
	}
	taken := p.follow(question, func(stage plan.Stage, step plan.Step, findings []readiness.Finding) {
		if len(findings) == 0 {
			p.wantReady("--target", stage.Target, "--manifests", question[3])
			p.upgrade(stage.Target)
			return
		}
		switch f := findings[0]; {
		case !strings.Contains(step.Do, f.Replacement):
			t.Fatalf("the step names no version: %s", step.Do)
		case f.Rule == readiness.Manifest:
			p.write("git/level.yaml", level(f.Replacement, "filed"))
		case f.Rule == readiness.HelmRelease:
			p.ok(p.helm("", "limits", level(f.Replacement, "charted")))
		default:
			p.ok(p.apply(level(f.Replacement, "applied")))
		}
	})
	if !slices.Equal(taken, want) {
		t.Errorf("took the stages %s, want %s", taken, want)
	}

	p.wantReady("--target", "current", "--manifests", question[3])
	p.ok(
		p.sh("kubectl apply -f git", ""), p.helm("", "limits", level(flow+"v1", "charted"), level(flow+"v1", "added")),
		p.StartControllers(t.Context()), p.call("setup/1", http.MethodDelete, parent, ""),
	)
	p.untilGone(configMaps + "/child")
}

func TestAPlanLeadsAcrossAnOperatorsReleases(t *testing.T) {
	p := newPlanner(newSite(t, "1.34"))
	const size, fuel = "size: {type: integer}", "size: {type: integer}, fuel: {type: string, default: wood}"
	const ovens = "/apis/bakery.test/v1/namespaces/default/ovens/"
	oven := func(version, name string) string {
		return siteObject("bakery.test/"+version, "Oven", name, "", "spec: {size: 7}")
	}
	releases := []string{
		p.write("1.yaml", typedCRD("Oven", "v1alpha1* "+size)),
		p.write("2.yaml", typedCRD("Oven", "v1alpha1* "+size, "v1alpha2 "+size)),
		// This one bridges, and leaves the storage version for the plan to move.
		p.write("3.yaml", typedCRD("Oven", "v1alpha1* "+size, "v1 "+fuel)),
		p.write("4.yaml", typedCRD("Oven", "v1beta1 "+fuel, "v1* "+fuel)),
	}
	goal := p.write("5.yaml", typedCRD("Oven", "v1* "+fuel))
	p.ok(p.sh("kubectl apply --server-side -f 1.yaml && kubectl wait --for condition=established -f 1.yaml", ""))
	p.ok(p.apply(oven("v1alpha1", "stone"), "--server-side --field-manager=git"))
	owner := p.ownedBy("/apis/bakery.test/v1alpha1/namespaces/default/ovens/stone", "bakery.test/v1alpha1")
	p.ok(p.create("/api/v1/namespaces/default/secrets", siteObject("v1", "Secret", "recipe", owner)))

	unbridged := string(p.output("table", "--crds", goal, "--via", releases[3]))
	if !strings.Contains(unbridged, "serves both v1alpha1 and v1") {
		t.Errorf("with no bridge, the plan does not say what one must serve:\n%s", unbridged)
	}
	question := []string{"--crds", goal}
	for _, release := range releases {
		question = append(question, "--via", release)
	}
	taken := p.follow(question, func(_ plan.Stage, step plan.Step, findings []readiness.Finding) {
		if len(findings) != 1 || findings[0].Rule != readiness.ObjectWritten {
			t.Fatalf("a step that nobody expected: %s", step.Do)
		}
		p.ok(p.apply(oven("v1", "stone"), "--server-side --field-manager=git"))
	})
	if want := []string{releases[2], goal}; !slices.Equal(taken, want) {
		t.Errorf("took the stages %s, want %s", taken, want)
	}

	p.untilGone("/apis/bakery.test/v1alpha1")
	p.wantReady("--crds", goal)
	if spec := string(p.see(ovens + "stone").Spec); !strings.Contains(spec, `"size":7`) {
		t.Errorf("the object's spec is now %s", spec)
	}
	p.ok(
		p.apply(oven("v1", "stone"), "--server-side --field-manager=another"),
		p.StartControllers(t.Context()), p.call("setup/1", http.MethodDelete, ovens+"stone", ""),
	)
	p.untilGone("/api/v1/namespaces/default/secrets/recipe")

	t.Run("a chart", func(t *testing.T) { followAChart(newPlanner(p.in(t))) })
}

// followAChart has Helm 4 apply the CRDs server-side, which fails on any field that the script still owns.
func followAChart(p planner) {
	const chart = "apiVersion: v2\nname: mill\nversion: 1.0.0"
	account := siteObject("v1", "ServiceAccount", "mill") + "---\n"
	p.write("old/Chart.yaml", chart)
	p.write("old/templates/all.yaml", account+siteCRD("Mill", "Cluster", "v1beta1*", "v1")+"---\n"+siteCRD("Sack", "Cluster", "v1*"))
	p.write("old/crds/sieve.yaml", siteCRD("Sieve", "Cluster", "v1*"))
	p.write("new/Chart.yaml", chart)
	p.write("new/templates/all.yaml", account+siteCRD("Mill", "Cluster", "v1*")+"---\n"+siteCRD("Sieve", "Cluster", "v1*"))
	p.write("new/crds/sack.yaml", siteCRD("Sack", "Cluster", "v1*"))
	p.ok(p.sh("helm install mill ./old && kubectl wait --for condition=established crd --all", ""))
	p.ok(
		p.create("/apis/bakery.test/v1/mills", siteObject("bakery.test/v1", "Mill", "water")),
		p.create("/apis/bakery.test/v1/sacks", siteObject("bakery.test/v1", "Sack", "rye")),
	)

	question := []string{"--crds", p.dir + "/new"}
	p.follow(question, func(_ plan.Stage, step plan.Step, findings []readiness.Finding) {
		if len(findings) > 0 || !strings.Contains(step.Do, "Upgrade Helm release default/mill") {
			p.t.Fatalf("a step that nobody expected: %s", step.Do)
		}
		p.wantReady(question...)
		p.ok(p.sh("helm upgrade mill ./new", ""))
	})
	p.ok(p.get("setup/1", "/apis/bakery.test/v1/mills/water"), p.get("setup/1", "/apis/bakery.test/v1/sacks/rye"))
	p.wantReady(question...)
}

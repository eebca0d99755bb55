//go:build e2e && lab

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"recorder/diff/plan"
	"recorder/diff/readiness"
)

func TestFluxTakesExactlyOneStop(t *testing.T) {
	file := func(release string) string {
		return filepath.Join(os.Getenv("RECORDER_LAB"), "crds", "flux-source-"+release+".yaml")
	}
	p := newPlanner(newSite(t, "1.34"))
	p.ok(p.sh("kubectl apply --server-side -f "+file("v0.36.0")+" && kubectl wait --for condition=established crd --all", ""))
	apply := func(git, bucket string) {
		const group, flags = "source.toolkit.fluxcd.io/", "--server-side --field-manager=git"
		p.ok(
			p.apply(siteObject(group+git, "GitRepository", "app", "", "spec: {interval: 1m, url: 'https://example.com/app'}"), flags),
			p.apply(siteObject(group+bucket, "Bucket", "app", "", "spec: {interval: 1m, bucketName: app, endpoint: example.com}"), flags),
		)
	}
	apply("v1beta1", "v1beta2")
	question := []string{"--crds", file("v1.8.0")}
	for _, release := range []string{"v1.0.0", "v1.3.0", "v1.6.0", "v1.7.0"} {
		question = append(question, "--via", file(release))
	}
	t.Logf("%s", p.output("table", question...))
	taken := p.follow(question, func(_ plan.Stage, step plan.Step, findings []readiness.Finding) {
		if len(findings) == 0 || findings[0].Rule != readiness.ObjectWritten {
			t.Fatalf("a step that nobody expected: %s", step.Do)
		}
		apply("v1", "v1")
	})
	if want := []string{file("v1.6.0"), file("v1.8.0")}; !slices.Equal(taken, want) {
		t.Errorf("took the stages %s, want %s", taken, want)
	}
	p.wantReady("--crds", file("v1.8.0"))
	apply("v1", "v1")
}

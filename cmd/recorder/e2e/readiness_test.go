//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"

	"recorder/cmd/recorder/internal/controlplane"
	"recorder/diff/readiness"
	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

func TestAnUntouchedClusterHasNoBlocker(t *testing.T) {
	// These upgrades remove versions that the control plane itself was using.
	upgrades := map[string]string{"1.21": "1.22", "1.24": "1.25", "1.31": "1.32"}
	for release := range strings.FieldsSeq("1.20 1.21 1.22 1.23 1.24 1.25 1.29 1.30 1.31 1.32 1.33 1.34") {
		t.Run(release, func(t *testing.T) {
			s := newSite(t, release)
			dropsAVersion := s.defineLoaves()
			s.ok(s.StartControllers(t.Context()))
			recorder := newCLI(t, s.Kubeconfig(controlplane.Admin))
			wantUntouchedReady(s, recorder)
			wantNoUnknownCaller(s, recorder, dropsAVersion)
			if next := upgrades[release]; next != "" {
				s.upgrade(next)
				wantUntouchedReady(s, recorder)
			}
		})
	}
}

// Some controllers of alpha APIs write under names of their own.
func TestAnUntouchedClusterWithEveryAPIOnHasNoBlocker(t *testing.T) {
	s := newSite(t, "1.30", "--runtime-config=api/all=true", "--feature-gates=AllAlpha=true,AllBeta=true")
	s.ok(s.StartControllers(t.Context()))
	wantUntouchedReady(s, newCLI(t, s.Kubeconfig(controlplane.Admin)))
}

func wantUntouchedReady(s *site, recorder *cli) {
	// The garbage collector works only once it watches every resource.
	const missingOwner = "ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: none, uid: none}]"
	s.ok(s.create(drillConfigs, siteObject("v1", "ConfigMap", "orphan", missingOwner)))
	s.untilGone(drillConfigs + "/orphan")
	for range 2 { // the second scan sees what the first did
		recorder.run(0, "snapshot")
	}
	recorder.run(0, "ingest", s.AuditLog())
	for _, target := range [][]string{nil, {"--target", "current"}, {"--target", lifecycle.Newest.String()}} {
		question := append([]string{"report"}, target...)
		report := wantNoBlocker(recorder, question...)
		isRecorder := func(f readiness.Finding) bool { return strings.Contains(f.Subject, snapshot.OwnAgent) }
		if i := slices.IndexFunc(report.Findings, isRecorder); i >= 0 {
			s.t.Errorf("the recorder found itself: %v", report.Findings[i])
		}
		report = wantNoBlocker(recorder, append(question, "--skip", "audit")...)
		if report.Verdict != readiness.Ready {
			s.t.Errorf("%s without audit is %s: %v", question, report.Verdict, report.Coverage)
		}
	}
}

func TestLikeAClusterThatIsAlreadyUpgraded(t *testing.T) {
	s := newSite(t, "1.22", "--runtime-config=scheduling.k8s.io/v1alpha1=true")
	staging := newSite(t, "1.23")
	s.ok(
		s.define(siteCRD("Oven", "Namespaced", "v1beta1*", "v1")), staging.define(siteCRD("Oven", "Namespaced", "v1*")),
		s.define(siteCRD("Tray", "Cluster", "v1*")), staging.define(siteCRD("Cake", "Cluster", "v1*")),
		s.apply(siteObject("bakery.test/v1", "Tray", "only-here")),
		s.apply(siteObject("scheduling.k8s.io/v1alpha1", "PriorityClass", "early", "", "value: 1")),
	)
	other := newCLI(t, staging.Kubeconfig(controlplane.Admin))
	other.run(0, "snapshot", "--surface-only")
	recorder := newCLI(t, s.Kubeconfig(controlplane.Admin))
	for _, like := range []string{other.db, s.write("staging.json", other.run(0, "versions", "-o", "json"))} {
		wantBlockers(t, verdictOf(recorder, "report", "--live", "--like", like, "--audit-log", s.AuditLog()),
			"stored-version ovens.bakery.test", "object-written priorityclasses.scheduling.k8s.io early")
	}
}

// wantBlockers takes each as its rule and subject, in the report's order.
func wantBlockers(t *testing.T, report readiness.Report, want ...string) {
	t.Helper()
	var got []string
	for _, f := range blockersOf(report) {
		got = append(got, string(f.Rule)+" "+f.Subject)
	}
	if !slices.Equal(got, want) {
		t.Errorf("blockers are %q, want %q", got, want)
	}
}

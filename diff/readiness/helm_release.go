package readiness

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"recorder/diff"
	"recorder/snapshot"
)

// HelmRelease is the name of a rule.
const HelmRelease Rule = "helm-release"

var helmReleaseRule = rule{HelmRelease, "A Helm release holds an API version that is going away", findHelmRelease}

// findHelmRelease finds the releases whose stored manifest holds a version. Helm must map
// that manifest to the cluster before it can upgrade, even to a chart that is fixed.
func findHelmRelease(x *index) result {
	var findings []Finding
	for _, release := range x.Evidence.Scan.Releases {
		held := map[snapshot.API][]snapshot.Manifest{}
		for _, manifest := range release.Manifests {
			if api := x.upgrade.apiOf(manifest.Type); x.upgrade.Standing(api).AtRisk() {
				held[api] = append(held[api], manifest)
			}
		}
		for api, manifests := range held {
			findings = append(findings, releaseFinding(x, release, api, manifests))
		}
	}
	return result{findings: findings}
}

func releaseFinding(x *index, release snapshot.HelmRelease, api snapshot.API, manifests []snapshot.Manifest) Finding {
	stored := slices.ContainsFunc(manifests, func(m snapshot.Manifest) bool { return len(m.Hooks) == 0 })
	consequence := "Helm cannot upgrade a release whose stored manifest holds it, even to a fixed chart"
	if !stored {
		consequence = "Helm runs these hooks from the stored release, so its uninstall, rollback or test fails"
	}
	f := x.upgrade.finding(HelmRelease, api, consequence)
	f.aboutRelease(&release)
	f.labels = nil // its manifests name an owner first
	for _, manifest := range manifests {
		detail := fmt.Sprintf("revision %d (%s) holds %s %s", release.Revision, release.Status, manifest.Kind, manifest.Name)
		if len(manifest.Hooks) > 0 {
			detail += " as a hook: " + strings.Join(manifest.Hooks, ", ")
		}
		f.Evidence = append(f.Evidence, Fact{snapshot.SourceHelm, detail, release.Time})
		f.labels, f.reach = append(f.labels, manifest.Labels), append(f.reach, manifest.Namespace)
		for _, namespace := range []string{cmp.Or(manifest.Namespace, release.Namespace), ""} {
			f.Evidence = append(f.Evidence, x.calls.on(api, snapshot.ObjectName{Namespace: namespace, Name: manifest.Name})...)
		}
	}
	f.labels = append(f.labels, release.Labels)

	f.Steps = []Step{f.changeAtSource(deployerOf(&release), Step{})}
	if stored && (x.upgrade.Standing(api) == diff.Gone || f.ReplacementPending) {
		f.Steps = slices.Insert(f.Steps, 0, f.mapStep(&release, manifests[0].Kind))
	}
	if f.Severity == Blocker && !slices.ContainsFunc(manifests, isUsedAgain) {
		f.Severity = Warning
		f.Message = "Only in install or upgrade hooks, which Helm takes from the new chart: " +
			"the chart must be fixed, the stored release need not."
	}
	upgrade, upgraded := x.releases.of(release.ObjectName)
	if upgraded && upgrade.changes(api.ResourceID()) && x.upgrade.Standing(api) != diff.Gone {
		f.exempt("the chart upgrades this release, and Helm maps its stored manifest before it changes the CRD")
	}
	return f
}

func asDeployer(release *snapshot.HelmRelease) snapshot.ManagedBy {
	return snapshot.ManagedBy{Deployer: snapshot.Helm, ObjectName: release.ObjectName}
}

// deployerOf is what upgrades a release: a Flux object, or else Helm itself.
func deployerOf(release *snapshot.HelmRelease) snapshot.ManagedBy {
	return cmp.Or(release.ManagedBy, asDeployer(release))
}

func subjectOf(release *snapshot.HelmRelease) string { return asDeployer(release).String() }

// aboutRelease makes a Helm release the subject of a finding.
func (f *Finding) aboutRelease(release *snapshot.HelmRelease) {
	f.Subject, f.name, f.Namespace = subjectOf(release), release.Name, release.Namespace
	f.ManagedBy, f.labels = deployerOf(release).String(), []snapshot.Labels{release.Labels}
}

// isUsedAgain reports whether Helm would send a manifest to the cluster from the stored release.
func isUsedAgain(manifest snapshot.Manifest) bool {
	return len(manifest.Hooks) == 0 || slices.ContainsFunc(manifest.Hooks, func(event string) bool {
		return !strings.HasSuffix(event, "-install") && !strings.HasSuffix(event, "-upgrade")
	})
}

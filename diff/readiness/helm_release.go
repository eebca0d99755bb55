package readiness

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"recorder/snapshot"
)

// helmReleases finds the releases whose stored manifest holds a version. Helm must map
// that manifest to the cluster before it can upgrade, even to a chart that is fixed.
func (a *assessment) helmReleases() []Finding {
	var findings []Finding
	for _, release := range a.Evidence.Scan.Releases {
		held := map[snapshot.API][]snapshot.Manifest{}
		for _, manifest := range release.Manifests {
			if api := a.apiOf(manifest.Type); a.fateOf(api).matters() {
				held[api] = append(held[api], manifest)
			}
		}
		for api, manifests := range held {
			findings = append(findings, a.releaseFinding(release, api, manifests))
		}
	}
	return findings
}

func (a *assessment) releaseFinding(release snapshot.HelmRelease, api snapshot.API, manifests []snapshot.Manifest) Finding {
	stored := slices.ContainsFunc(manifests, func(m snapshot.Manifest) bool { return len(m.Hooks) == 0 })
	consequence := "Helm cannot upgrade a release whose stored manifest holds it, even to a fixed chart"
	if !stored {
		consequence = "Helm runs these hooks from the stored release, so its uninstall, rollback or test fails"
	}
	f := a.finding(HelmRelease, api, consequence)
	self := snapshot.ManagedBy{Deployer: snapshot.Helm, ObjectName: release.ObjectName}
	managedBy := cmp.Or(release.ManagedBy, self)
	f.Subject, f.name, f.Namespace, f.ManagedBy = self.String(), release.Name, release.Namespace, managedBy.String()
	for _, manifest := range manifests {
		detail := fmt.Sprintf("revision %d (%s) holds %s %s", release.Revision, release.Status, manifest.Kind, manifest.Name)
		if len(manifest.Hooks) > 0 {
			detail += " as a hook: " + strings.Join(manifest.Hooks, ", ")
		}
		f.Evidence = append(f.Evidence, Fact{snapshot.SourceHelm, detail, release.Time})
		f.labels = append(f.labels, manifest.Labels)
		for _, namespace := range []string{cmp.Or(manifest.Namespace, release.Namespace), ""} {
			f.Evidence = append(f.Evidence, a.calls[callsOn{api, snapshot.ObjectName{Namespace: namespace, Name: manifest.Name}}]...)
		}
	}
	f.labels = append(f.labels, release.Labels)

	f.Steps = []Step{f.changeAtSource(managedBy, Step{})}
	if stored && (a.fateOf(api) == gone || f.ReplacementPending) {
		f.Steps = slices.Insert(f.Steps, 0, Step{
			Do: "Once the version is gone, rewrite the stored manifest with the mapkubeapis plugin. " +
				"The latest revision must be the deployed one, and a CRD needs --mapfile:",
			Run: command("helm", "mapkubeapis", release.Name, "--namespace", release.Namespace),
		})
	}
	if f.Severity == Blocker && !slices.ContainsFunc(manifests, isUsedAgain) {
		f.Severity, f.Message = Warning, "Only in install or upgrade hooks, which Helm takes from the new chart: the chart must be fixed, the stored release need not."
	}
	return f
}

// isUsedAgain reports whether Helm would send a manifest to the cluster from the stored release.
func isUsedAgain(manifest snapshot.Manifest) bool {
	return len(manifest.Hooks) == 0 || slices.ContainsFunc(manifest.Hooks, func(event string) bool {
		return !strings.HasSuffix(event, "-install") && !strings.HasSuffix(event, "-upgrade")
	})
}

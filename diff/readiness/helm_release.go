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
	f := a.finding(HelmRelease, api, "Helm cannot upgrade a release whose stored manifest holds it, even to a fixed chart")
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
	if a.fateOf(api) == gone || f.ReplacementPending {
		f.Steps = append(f.Steps, Step{
			Do:  "Once the version is gone, rewrite the stored manifest before you upgrade the release (needs the mapkubeapis plugin, with --mapfile for a CRD):",
			Run: command("helm", "mapkubeapis", "--namespace", release.Namespace, "--", release.Name),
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

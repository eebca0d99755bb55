package readiness

import (
	"fmt"
	"slices"

	"recorder/snapshot"
)

// Manifest is the name of a rule.
const Manifest Rule = "manifest"

var manifestRule = rule{Manifest, "A manifest uses an API version that is going away", findManifest}

// findManifest finds the files that hold a version.
func findManifest(x *index) result {
	var findings []Finding
	started := map[snapshot.Type]Finding{}
	seen := map[string]int{}
	for _, manifest := range x.manifests {
		api := x.upgrade.apiOf(manifest.Type)
		if !x.upgrade.Standing(api).AtRisk() {
			continue
		}
		f, ok := started[manifest.Type]
		if !ok {
			f = x.upgrade.finding(Manifest, api, "applying these manifests fails")
			started[manifest.Type] = f
		}
		f.aboutManifest(manifest)
		seen[f.identity]++
		if seen[f.identity] > 1 {
			f.identity += fmt.Sprint(" #", seen[f.identity])
		}
		f.Evidence = []Fact{{Source: snapshot.SourceManifests, Detail: "apiVersion: " + manifest.APIVersion.String()}}
		f.Steps = []Step{f.change("the manifest", ", with any fields that differ there")}
		findings = append(findings, f)
	}
	return result{findings: findings}
}

// aboutManifest makes an object in a file the subject of a finding.
func (f *Finding) aboutManifest(manifest snapshot.Manifest) {
	f.Subject = fmt.Sprintf("%s:%d %s %s", manifest.File, manifest.Line, manifest.Kind, manifest.ObjectName)
	f.identity = fmt.Sprintf("%s %s %s", manifest.File, manifest.Type, manifest.ObjectName)
	f.File, f.Line, f.name, f.Namespace = manifest.File, manifest.Line, manifest.Name, manifest.Namespace
	f.ManagedBy, f.labels = manifest.ManagedBy.String(), []snapshot.Labels{manifest.Labels}
}

// withChart adds a chart's manifests to others, but for the files that are among both.
func withChart(manifests, chart []snapshot.Manifest) []snapshot.Manifest {
	if len(chart) == 0 {
		return manifests
	}
	given := map[string]bool{}
	for _, manifest := range manifests {
		given[manifest.File] = true
	}
	all := slices.Clip(manifests)
	for _, manifest := range chart {
		if !given[manifest.File] {
			all = append(all, manifest)
		}
	}
	return all
}

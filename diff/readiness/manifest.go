package readiness

import (
	"fmt"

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
	for _, manifest := range x.Evidence.Manifests {
		api := x.upgrade.apiOf(manifest.Type)
		if !x.upgrade.Standing(api).AtRisk() {
			continue
		}
		f, ok := started[manifest.Type]
		if !ok {
			f = x.upgrade.finding(Manifest, api, "applying these manifests fails")
			started[manifest.Type] = f
		}
		f.Subject = fmt.Sprintf("%s:%d %s %s", manifest.File, manifest.Line, manifest.Kind, manifest.ObjectName)
		f.identity = fmt.Sprintf("%s %s %s", manifest.File, manifest.Type, manifest.ObjectName)
		seen[f.identity]++
		if seen[f.identity] > 1 {
			f.identity += fmt.Sprint(" #", seen[f.identity])
		}
		f.File, f.Line, f.name, f.Namespace = manifest.File, manifest.Line, manifest.Name, manifest.Namespace
		f.ManagedBy, f.labels = manifest.ManagedBy.String(), []snapshot.Labels{manifest.Labels}
		f.Evidence = []Fact{{Source: snapshot.SourceManifests, Detail: "apiVersion: " + manifest.APIVersion.String()}}
		f.Steps = []Step{f.change("the manifest", ", with any fields that differ there")}
		findings = append(findings, f)
	}
	return result{findings: findings}
}

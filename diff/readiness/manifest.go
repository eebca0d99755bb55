package readiness

import (
	"fmt"

	"recorder/snapshot"
)

// manifests finds the files that hold a version.
func (a *assessment) manifests() []Finding {
	var findings []Finding
	started := map[snapshot.Type]Finding{}
	seen := map[string]int{}
	for _, manifest := range a.Evidence.Manifests {
		api := a.apiOf(manifest.Type)
		fate := a.fateOf(api)
		if fate == unjudged {
			a.notJudged[api.GroupVersion().String()]++
		}
		if !fate.matters() {
			continue
		}
		f, ok := started[manifest.Type]
		if !ok {
			f = a.finding(Manifest, api, "applying these manifests fails")
			started[manifest.Type] = f
		}
		f.Subject = fmt.Sprintf("%s:%d %s %s", manifest.File, manifest.Line, manifest.Kind, manifest.ObjectName)
		f.identity = fmt.Sprintf("%s %s %s", manifest.File, manifest.Type, manifest.ObjectName)
		if seen[f.identity]++; seen[f.identity] > 1 {
			f.identity += fmt.Sprint(" #", seen[f.identity])
		}
		f.File, f.Line, f.name, f.Namespace = manifest.File, manifest.Line, manifest.Name, manifest.Namespace
		f.ManagedBy, f.labels = manifest.ManagedBy.String(), []snapshot.Labels{manifest.Labels}
		f.Evidence = []Fact{{Source: snapshot.SourceManifests, Detail: "apiVersion: " + manifest.APIVersion.String()}}
		f.Steps = []Step{f.change("the manifest", ", with any fields that differ there")}
		findings = append(findings, f)
	}
	return findings
}

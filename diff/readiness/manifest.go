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
	ids := identities{}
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
		ids.distinguish(&f)
		f.Evidence = []Fact{{Source: snapshot.SourceManifests, Detail: "apiVersion: " + manifest.APIVersion.String()}}
		f.Steps = []Step{f.change("the manifest", ", with any fields that differ there")}
		findings = append(findings, f)
	}
	return result{findings: append(findings, findUnused(x, ids)...)}
}

// findUnused warns of the files that would fail, and that nothing applies today.
func findUnused(x *index, ids identities) []Finding {
	var findings []Finding
	for _, manifest := range x.Unused {
		api := x.upgrade.apiOf(manifest.Type)
		if !x.upgrade.Standing(api).Breaks() {
			continue
		}
		f := x.upgrade.finding(Manifest, api, "no kustomization uses these files, and they would fail if one did")
		f.Steps = []Step{f.change("the file", ", or delete it")}
		f.Severity = Warning
		f.aboutManifest(manifest)
		// Once the file is used, a baseline must not know the blocker.
		f.identity += " unused"
		ids.distinguish(&f)
		f.Evidence = []Fact{{Source: snapshot.SourceManifests, Detail: "apiVersion: " + manifest.APIVersion.String()}}
		findings = append(findings, f)
	}
	return findings
}

// identities counts the findings that would share an ID, as when a file holds an object twice.
type identities map[string]int

func (seen identities) distinguish(f *Finding) {
	seen[f.identity]++
	if seen[f.identity] > 1 {
		f.identity += fmt.Sprint(" #", seen[f.identity])
	}
}

// aboutManifest makes an object in a file the subject of a finding.
func (f *Finding) aboutManifest(manifest snapshot.Manifest) {
	place := manifest.File
	if manifest.Line > 0 {
		place += fmt.Sprint(":", manifest.Line)
	}
	f.Subject = fmt.Sprintf("%s %s %s", place, manifest.Kind, manifest.ObjectName)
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

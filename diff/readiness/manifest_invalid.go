package readiness

import (
	"fmt"

	"recorder/diff/schema/impact"
	"recorder/snapshot"
)

// ManifestInvalid is the name of a rule.
const ManifestInvalid Rule = "manifest-invalid"

var manifestInvalidRule = rule{ManifestInvalid, "A manifest does not pass the validation of its CRD", findManifestInvalid}

func findManifestInvalid(x *index) result {
	found := result{findings: make([]Finding, 0, len(x.Trial.Manifests))}
	var unjudged []string
	seen := map[string]int{}
	for _, manifest := range x.Trial.Manifests {
		f := Finding{Rule: ManifestInvalid, Severity: Blocker, API: manifest.APIVersion.String(), Resource: manifest.Resource.Name}
		f.aboutManifest(manifest.Manifest)
		seen[f.identity]++
		f.identity += fmt.Sprint(" #", seen[f.identity])
		if manifest.Unjudged != "" {
			unjudged = append(unjudged, f.Subject+": "+manifest.Unjudged)
			continue
		}
		if violation, cut := cutShort([]impact.Refusal{{Violations: manifest.Violations}}); cut {
			unjudged = append(unjudged, fmt.Sprintf("%s: %s", f.Subject, violation))
		}
		f.Message = "Applying it is refused: " + sentence(manifest.Violations[0].Cause())
		f.Evidence = violationFacts(snapshot.SourceManifests, manifest.Violations)
		f.Steps = []Step{{Do: "Correct or remove these fields in the manifest."}}
		found.findings = append(found.findings, f)
	}
	if len(unjudged) > 0 {
		found.gaps = []snapshot.Coverage{{
			Source: "validation", State: snapshot.Partial, Unread: unjudged,
			Detail: snapshot.Count(len(unjudged), "manifest") + " could not be validated in full",
		}}
	}
	return found
}

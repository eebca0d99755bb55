package readiness

import (
	"fmt"
	"slices"

	"recorder/diff"
	"recorder/snapshot"
)

// HelmRollback is the name of a rule.
const HelmRollback Rule = "helm-rollback"

var helmRollbackRule = rule{HelmRollback, "A Helm release cannot be rolled back after its upgrade", findHelmRollback}

// findHelmRollback finds the upgrades after which today's revision can no longer be applied.
func findHelmRollback(x *index) result {
	var findings []Finding
	for _, upgrade := range x.releases.all {
		reasons := slices.Concat(refusedAgain(x, upgrade), unmappable(x, upgrade.release))
		if len(reasons) == 0 {
			continue
		}
		f := Finding{Rule: HelmRollback, Severity: Warning, Message: "After this upgrade, `helm rollback` to today's revision fails."}
		f.aboutRelease(upgrade.release)
		for _, reason := range slices.Sorted(slices.Values(reasons)) {
			f.Evidence = append(f.Evidence, Fact{Source: snapshot.SourceHelm, Detail: reason})
		}
		f.Steps = []Step{{Do: "Back up the operator's objects first, and switch off any automatic rollback on failure for this upgrade."}}
		findings = append(findings, f)
	}
	return result{findings: findings}
}

// refusedAgain names the release's CRDs that lack a version in which objects will be stored.
func refusedAgain(x *index, upgrade chartUpgrade) []string {
	var reasons []string
	for id := range upgrade.held {
		current, storage := x.Now.Resources[id], x.upgrade.Future.Resources[id].Storage()
		if current != nil && storage != "" && !current.Lists(storage) {
			reasons = append(reasons, fmt.Sprintf("its CRD %s lacks %s, which will be a stored version", id, storage))
		}
	}
	return reasons
}

// unmappable names the release's objects that Helm will find no API for.
func unmappable(x *index, release *snapshot.HelmRelease) []string {
	var reasons []string
	for _, manifest := range release.Manifests {
		if isUsedAgain(manifest) && x.upgrade.Standing(x.upgrade.apiOf(manifest.Type)) == diff.Removed {
			reasons = append(reasons, fmt.Sprintf("it holds %s %s, which will not be served", manifest.Type, manifest.Name))
		}
	}
	return reasons
}

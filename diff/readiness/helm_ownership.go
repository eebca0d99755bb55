package readiness

import (
	"fmt"

	"recorder/snapshot"
)

// HelmOwnership is the name of a rule.
const HelmOwnership Rule = "helm-ownership"

var helmOwnershipRule = rule{HelmOwnership, "Helm refuses to adopt a CRD that enters its chart's templates", findHelmOwnership}

// findHelmOwnership finds the installed CRDs that a chart starts to template, and that lack its release's marks.
func findHelmOwnership(x *index) result {
	var findings []Finding
	for _, upgrade := range x.releases.all {
		for id := range upgrade.templated {
			crd, _ := x.objects.findCRD(id)
			if !upgrade.held[id] && x.Now.Resources[id] != nil && crd.Helm.Owner != upgrade.release.ObjectName {
				findings = append(findings, ownershipFinding(x, upgrade.release, id))
			}
		}
	}
	return result{findings: findings}
}

func ownershipFinding(x *index, release *snapshot.HelmRelease, id snapshot.ResourceID) Finding {
	f := crdFinding(x, HelmOwnership, id)
	f.Severity, f.reach = Blocker, []string{release.Namespace}
	f.Message = `Enters the chart's templates, and Helm does not own it: the upgrade fails with "invalid ownership metadata".`
	f.Evidence = []Fact{{Source: snapshot.SourceHelm, Detail: "the CRD is installed, and is not in " + subjectOf(release)}}

	crd, read := x.objects.findCRD(id)
	if owner := crd.Helm.Owner; owner.Name != "" {
		f.Evidence = append(f.Evidence, Fact{Source: snapshot.SourceObjects, Detail: fmt.Sprintf("Helm release %s owns it", owner)})
		f.Steps = []Step{keepStep(x, id), {Do: fmt.Sprintf("Take it out of Helm release %s.", owner)}}
	}
	adopt := markStep(x.objects, id, "Give the CRD to the release:", snapshot.HelmMarks{Owner: release.ObjectName})
	f.Steps = append(f.Steps, adopt)
	switch {
	case !read:
		f.Severity = Warning
		f.Message = "Enters the chart's templates. Helm refuses it unless it has the release's marks, which were not read."
	case release.ManagedBy.Deployer == snapshot.FluxHelmRelease:
		f.Severity = Warning
		f.Message = "Enters the chart's templates, and Helm does not own it. Flux takes it over, unless that is switched off."
	}
	return f
}

package readiness

import (
	"fmt"
	"slices"

	"recorder/snapshot"
)

// CRDDeleted is the name of a rule.
const CRDDeleted Rule = "crd-deleted"

var crdDeletedRule = rule{CRDDeleted, "Helm deletes a CRD that leaves its chart's templates, and the objects with it", findCRDDeleted}

// findCRDDeleted finds the CRDs that a release holds and its new chart does not template.
func findCRDDeleted(x *index) result {
	var findings []Finding
	gaps := slices.Clone(x.releases.gaps)
	for _, upgrade := range x.releases.all {
		gaps = append(gaps, unplacedCRDs(x, upgrade)...)
		for id := range upgrade.held {
			if upgrade.drops(id) && x.Now.Resources[id] != nil {
				findings = append(findings, deletionFinding(x, upgrade, id))
			}
		}
	}
	for _, upgrade := range x.releases.possible {
		gaps = append(gaps, possibleDeletions(x, upgrade)...)
	}
	return result{findings: findings, gaps: gaps}
}

// possibleDeletions is a gap if objects of the chart's groups would be lost, should it upgrade a release that it does not resemble.
func possibleDeletions(x *index, upgrade chartUpgrade) []snapshot.Coverage {
	if _, settled := x.releases.of(upgrade.release.ObjectName); settled || x.Target.HelmRelease.Name != "" {
		return nil
	}
	var atRisk []string
	for id := range upgrade.held {
		crd, _ := x.objects.findCRD(id)
		list, _ := x.objects.list(id)
		inGroup := func(brought *snapshot.Resource) bool { return brought.Group == id.Group }
		if upgrade.drops(id) && list.Count > 0 && !crd.Helm.Kept && slices.ContainsFunc(x.Target.CRDs, inGroup) {
			atRisk = append(atRisk, id.String()+": Helm deletes it if it leaves that release")
		}
	}
	if len(atRisk) == 0 {
		return nil
	}
	slices.Sort(atRisk)
	gap := releaseGap("the chart's CRDs are in " + subjectOf(upgrade.release) + ", of another chart (for a subchart, give its parent)")
	gap.Unread = atRisk
	return []snapshot.Coverage{gap}
}

// unplacedCRDs is a gap if a chart has lost the comments that tell templates/ from crds/, and objects depend on which it is.
func unplacedCRDs(x *index, upgrade chartUpgrade) []snapshot.Coverage {
	rendered := func(manifest snapshot.Manifest) bool { return manifest.Labels.Get(snapshot.ManagedByLabel) == "Helm" }
	if !slices.ContainsFunc(upgrade.manifests, rendered) {
		return nil
	}
	var atRisk []string
	for _, manifest := range upgrade.manifests {
		id := snapshot.ParseResourceID(manifest.Name)
		if !manifest.IsCRD() || manifest.ChartFile != "" || !upgrade.held[id] {
			continue
		}
		crd, _ := x.objects.findCRD(id)
		if list, _ := x.objects.list(id); list.Count > 0 && !crd.Helm.Kept {
			atRisk = append(atRisk, manifest.Name+": Helm deletes it if it has moved to crds/")
		}
	}
	if len(atRisk) == 0 {
		return nil
	}
	return []snapshot.Coverage{{
		Source: "release", State: snapshot.Partial, Unread: atRisk,
		Detail: "the chart has lost Helm's `# Source:` comments; give the chart's folder, or what Helm prints, unchanged",
	}}
}

func deletionFinding(x *index, upgrade chartUpgrade, id snapshot.ResourceID) Finding {
	f := crdFinding(x, CRDDeleted, id)
	f.Severity, f.reach = Blocker, []string{upgrade.release.Namespace}
	f.Message = "Helm deletes this CRD, and every object of it. A rollback does not bring them back."
	why := "is not in the new chart"
	if x.Target.brings(id) {
		why = "is no longer in the chart's templates"
	}
	f.Evidence = []Fact{{Source: snapshot.SourceHelm, Detail: fmt.Sprintf("the CRD is in %s, and %s", subjectOf(upgrade.release), why)}}
	f.Steps = []Step{keepStep(x, id)}

	list, listed := x.objects.list(id)
	crd, _ := x.objects.findCRD(id)
	switch {
	case crd.Helm.Kept:
		f.exempt("it is marked with " + snapshot.ResourcePolicyAnnotation + ": keep")
	case list.Count > 0:
		f.LosesData = true
		f.nameObjects(list)
	case listed:
		f.exempt("it has no objects")
	default:
		f.Severity = Warning
		f.Message = "Helm deletes this CRD unless it is marked to be kept. Its objects, which would go with it, were not listed."
	}
	return f
}

func keepStep(x *index, id snapshot.ResourceID) Step {
	return markStep(x.objects, id, "Mark the CRD, so that Helm leaves it in place:", snapshot.HelmMarks{Kept: true})
}

// crdFinding starts a warning on an installed CRD as a whole.
func crdFinding(x *index, rule Rule, id snapshot.ResourceID) Finding {
	f := Finding{Rule: rule, Severity: Warning, API: id.Group, Resource: id.Name}
	f.aboutCRD(x.objects, id)
	return f
}

// nameObjects adds each object of a list to the evidence, so that the finding concerns their namespaces and owners too.
func (f *Finding) nameObjects(list snapshot.ObjectList) {
	for _, object := range list.Objects {
		f.Evidence = append(f.Evidence, Fact{Source: snapshot.SourceObjects, Detail: list.Name + " " + object.String()})
		f.reach = append(f.reach, object.Namespace)
	}
	f.reach, f.objects = slices.Compact(f.reach), list.Objects
}

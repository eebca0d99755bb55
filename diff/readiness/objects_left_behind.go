package readiness

import (
	"slices"

	"recorder/snapshot"
)

// ObjectsLeftBehind is the name of a rule.
const ObjectsLeftBehind Rule = "objects-left-behind"

var objectsLeftBehindRule = rule{ObjectsLeftBehind, "Objects stay of a kind that their chart no longer ships", findObjectsLeftBehind}

// findObjectsLeftBehind finds the CRDs with objects that outlive their place in a chart.
func findObjectsLeftBehind(x *index) result {
	var findings []Finding
	for _, upgrade := range x.releases.all {
		for id := range upgrade.shipped() {
			crd, _ := x.objects.findCRD(id)
			list, _ := x.objects.list(id)
			if survives := !upgrade.held[id] || crd.Helm.Kept; survives && list.Count > 0 && !x.Target.brings(id) {
				findings = append(findings, leftBehindFinding(x, upgrade, list))
			}
		}
	}
	return result{findings: findings}
}

func leftBehindFinding(x *index, upgrade chartUpgrade, list snapshot.ObjectList) Finding {
	f := crdFinding(x, ObjectsLeftBehind, list.ResourceID)
	f.Message = "The new chart no longer ships this CRD. Its objects stay, and the new operator most likely ignores them."
	f.nameObjects(list)
	f.Steps = []Step{{Do: "Create them again as whatever replaces the kind; the operator's release notes should say what."}}
	fromCRDsFolder := func(manifest snapshot.Manifest) bool { return manifest.ChartFile.InCRDs() }
	if !upgrade.held[list.ResourceID] && !slices.ContainsFunc(x.Target.Chart, fromCRDsFolder) {
		f.Steps = slices.Insert(
			f.Steps,
			0,
			Step{Do: "If the chart was rendered without --include-crds, render it with that, and judge again."},
		)
	}
	return f
}

package readiness

import "recorder/diff"

// CRDSize is the name of a rule.
const CRDSize Rule = "crd-size"

const crdSizeSummary = "A CRD is near a size limit"

var crdSizeRule = rule{CRDSize, crdSizeSummary, findCRDSize}

var sizeFixes = map[diff.HazardType]string{
	diff.ApplySize: "Install it with `kubectl apply --server-side`, which needs no annotation.",
	diff.EtcdSize:  "Drop old versions or descriptions from the CRD before it grows further.",
}

func findCRDSize(x *index) result {
	var findings []Finding
	for _, hazard := range x.definitions.hazards {
		if fix, isSize := sizeFixes[hazard.Type]; isSize {
			f := hazardFinding(CRDSize, hazard, x.objects)
			f.Message = crdSizeSummary + "."
			f.Steps = []Step{{Do: fix}}
			if hazard.Type == diff.ApplySize && isInstalledByHelm(x, hazard.ResourceID) {
				f.exempt("Helm installs it, and writes no last-applied annotation")
			}
			findings = append(findings, f)
		}
	}
	return result{findings: findings}
}

package readiness

import (
	"fmt"

	"recorder/diff/schema/impact"
	"recorder/diff/schema/server"
	"recorder/snapshot"
)

// CRDRefused is the name of a rule.
const CRDRefused Rule = "crd-refused"

var crdRefusedRule = rule{CRDRefused, "The API server refuses a CRD", findCRDRefused}

// findCRDRefused gives a finding for each kind of fault in a CRD, since each has a fix of its own.
func findCRDRefused(x *index) result {
	var findings []Finding
	seen := map[snapshot.ResourceID]int{}
	for _, crd := range x.Trial.CRDs {
		seen[crd.ResourceID]++ // it may be in the target, and among the manifests too
		for i, fault := range crd.Faults {
			if i == 0 || fault.Kind != crd.Faults[i-1].Kind {
				f := refusalFinding(x, crd, fault.Kind)
				f.identity = fmt.Sprint(crd.ResourceID, " ", fault.Kind, " ", seen[crd.ResourceID])
				findings = append(findings, f)
			}
			f := &findings[len(findings)-1]
			f.Evidence = append(f.Evidence, Fact{Source: snapshot.SourceDiscovery, Detail: fault.Field + ": " + fault.Reason})
		}
	}
	return result{findings: findings}
}

func refusalFinding(x *index, crd impact.RefusedCRD, kind server.FaultKind) Finding {
	f := Finding{Rule: CRDRefused, Severity: Blocker, API: crd.Group, Resource: crd.Name, File: crd.File, Line: crd.Line}
	f.aboutCRD(x.objects, crd.ResourceID)
	if !kind.Certain() {
		f.Severity = Warning
	}
	release := "Kubernetes " + x.Trial.Release.String()
	patchCRD := func(patch string) string {
		return kubectl("patch", crds, snapshot.ObjectName{Name: crd.String()}, "--type=merge", "-p", patch)
	}
	switch kind {
	case server.Invalid:
		f.Message = release + " refuses the CRD as invalid."
		f.Steps = []Step{{Do: "Use a release of the operator that supports " + release + ", or correct the CRD."}}
	case server.Immutable:
		f.Message = "The update is refused: the scope and the kind of a CRD cannot change."
		f.Steps = []Step{{Do: "Save its objects, delete the CRD, which deletes them, install the new one, and create them again."}}
	case server.UnknownFunction:
		f.Message = release + " refuses the CRD: a new rule calls something that it does not have."
		f.Steps = []Step{{Do: "Upgrade Kubernetes first, or use a release of the operator that supports " + release + "."}}
	case server.PlaceholderCA:
		f.Message = release + " refuses the update: its caBundle holds no certificate."
		f.Steps = []Step{{Do: "Leave caBundle out of the CRD, so that the one in the cluster stays."}}
	case server.LegacyUnknownFields:
		f.Message = "The update is refused: the installed CRD still has preserveUnknownFields: true, which an apply leaves as it is."
		f.Steps = []Step{{Do: "Add `preserveUnknownFields: false` to the new CRD's spec. Fields that its schema lacks are then pruned."}}
	case server.LeftoverWebhook:
		f.Message = "Server-side apply of the CRD is refused: it removes the conversion webhook, and leaves its caBundle behind."
		f.Steps = []Step{{
			Do:  "If it is installed by server-side apply, remove the webhook right before, once no object needs converting:",
			Run: patchCRD(`{"spec":{"conversion":{"strategy":"None","webhook":null}}}`),
		}}
	case server.UnknownField:
		f.Message = "It has fields that " + release + " does not know: kubectl refuses the CRD, and a client that is not strict drops them."
		f.Steps = []Step{{Do: "Upgrade Kubernetes first, or install it with `kubectl apply --validate=warn`."}}
	}
	return f
}

package readiness

import (
	"fmt"

	"recorder/snapshot"
)

// Reference is the name of a rule.
const Reference Rule = "reference"

var referenceRule = rule{Reference, "A policy, an autoscaler or a manifest refers to an API version that is going away", findReference}

// findReference finds the references to a version, in live objects and in files.
func findReference(x *index) result {
	var findings []Finding
	for _, referrer := range x.Evidence.Scan.Referrers {
		holder := x.Now.Resources[referrer.Holder]
		if holder == nil {
			continue
		}
		f, breaks := referenceFinding(x.upgrade, groupKind{holder.Group, holder.Kind}, referrer.To)
		if !breaks {
			continue
		}
		object := snapshot.Object{ObjectName: referrer.ObjectName, Labels: referrer.Labels, ManagedBy: referrer.ManagedBy}
		f.about(liveObject{&object, referrer.Holder})
		f.Evidence[0].Source = snapshot.SourceObjects
		f.Steps = []Step{f.changeAtSource(referrer.ManagedBy, f.Steps[0])}
		if x.chart.holds(holder.Kind, referrer.ObjectName) {
			f.exempt(byChart)
		}
		findings = append(findings, f)
	}
	for _, manifest := range x.manifests {
		for _, reference := range manifest.References {
			if f, breaks := referenceFinding(x.upgrade, groupKind{manifest.APIVersion.Group, manifest.Kind}, reference); breaks {
				f.aboutManifest(manifest)
				f.identity, f.Line = f.identity+" "+reference.Path, reference.Line
				findings = append(findings, f)
			}
		}
	}
	return result{findings: findings}
}

// referenceFinding judges a reference by who follows it. The finding has no subject yet.
func referenceFinding(up *upgrade, holder groupKind, to snapshot.Reference) (f Finding, breaks bool) {
	api := up.apiOf(to.Type)
	if !up.Standing(api).Breaks() {
		return f, false
	}
	switch {
	case holder.group == snapshot.AdmissionGroup && to.Path == snapshot.ParamKindPath:
		f = up.finding(Reference, api, "once an API server restarts, the policy cannot read its parameters, and denies what it matches")
	case isScaleTarget(holder, to.Path) && up.Future.Resources[api.ResourceID()].MostStable() != "":
		return f, false // an autoscaler looks up the group and kind, at any version
	case isScaleTarget(holder, to.Path):
		f = up.finding(Reference, api, "the autoscaler cannot find its target, and stops scaling it")
	default:
		f = up.finding(Reference, api, "whatever follows this reference may not find its object")
		f.Severity = Warning
	}
	f.Evidence = []Fact{{Source: snapshot.SourceManifests, Detail: fmt.Sprintf("%s is %s", to.Path, to.Type)}}
	f.Steps = []Step{{Do: "No version replaces it: remove the reference, or the object that holds it."}}
	if f.Replacement != "" {
		f.Steps = []Step{f.change("the reference", "")}
	}
	return f, true
}

func isScaleTarget(holder groupKind, path string) bool {
	switch holder {
	case groupKind{"autoscaling", "HorizontalPodAutoscaler"}, groupKind{"keda.sh", "ScaledObject"}:
		return path == snapshot.ScaleTargetPath
	case groupKind{"autoscaling.k8s.io", "VerticalPodAutoscaler"}:
		return path == "spec.targetRef"
	}
	return false
}

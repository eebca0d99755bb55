package readiness

import (
	"fmt"
	"slices"

	"recorder/snapshot"
)

// OwnerReference is the name of a rule.
const OwnerReference Rule = "owner-reference"

var ownerReferenceRule = rule{OwnerReference, "An owner reference names an API version that is going away", findOwnerReference}

// findOwnerReference finds the objects whose owner the garbage collector will be unable to look up.
func findOwnerReference(x *index) result {
	var findings []Finding
	for object := range x.objects.all {
		var apis []snapshot.API
		for _, owner := range object.Owners {
			if api := x.upgrade.apiOf(owner.Type); x.upgrade.Standing(api).Breaks() && !slices.Contains(apis, api) {
				apis = append(apis, api)
				f := ownerFinding(x.upgrade, object, api)
				if x.writers.isControlPlanes(object) {
					f.exempt(byControlPlane)
				}
				findings = append(findings, f)
			}
		}
	}
	return result{findings: findings}
}

func ownerFinding(up *upgrade, object liveObject, api snapshot.API) Finding {
	f := up.finding(OwnerReference, api, "the garbage collector cannot find the owner, so the object is never collected")
	f.about(object)
	var edits patch
	for i, owner := range object.Owners {
		if up.apiOf(owner.Type) == api {
			detail := fmt.Sprintf("owned by %s %s", owner.Type, owner.Name)
			f.Evidence = append(f.Evidence, Fact{Source: snapshot.SourceObjects, Detail: detail})
			path := fmt.Sprintf("/metadata/ownerReferences/%d/apiVersion", i)
			edits = edits.with("test", path, f.API).with("replace", path, f.Replacement)
		}
	}
	step := f.change("the owner reference", ", and upgrade whatever set it")
	if f.Replacement != "" {
		step.Run = edits.on(object)
	}
	f.Steps = []Step{step}
	return f
}

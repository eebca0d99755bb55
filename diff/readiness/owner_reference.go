package readiness

import (
	"fmt"
	"slices"

	"recorder/snapshot"
)

// ownerReferences finds the objects whose owner the garbage collector will be unable to look up.
func (a *assessment) ownerReferences() []Finding {
	var findings []Finding
	for object := range a.allObjects() {
		var apis []snapshot.API
		for _, owner := range object.Owners {
			if api := a.apiOf(owner.Type); a.fateOf(api).breaks() && !slices.Contains(apis, api) {
				apis = append(apis, api)
				findings = append(findings, a.ownerFinding(object, api))
			}
		}
	}
	return findings
}

func (a *assessment) ownerFinding(object placed, api snapshot.API) Finding {
	f := a.finding(OwnerReference, api, "the garbage collector cannot find the owner, so the object is never collected")
	f.about(object)
	var edits patch
	for i, owner := range object.Owners {
		if a.apiOf(owner.Type) == api {
			f.Evidence = append(f.Evidence, Fact{Source: snapshot.SourceObjects, Detail: fmt.Sprintf("owned by %s %s", owner.Type, owner.Name)})
			path := fmt.Sprintf("/metadata/ownerReferences/%d/apiVersion", i)
			edits = edits.with("test", path, f.API).with("replace", path, f.Replacement)
		}
	}
	step := f.change("the owner reference", ", and upgrade whatever set it")
	if f.Replacement != "" {
		step.Run = edits.on(object)
	}
	f.Steps = []Step{step}
	if isControlPlanes(object) {
		f.exempt(byControlPlane)
	}
	return f
}

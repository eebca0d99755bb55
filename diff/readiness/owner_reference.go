package readiness

import (
	"fmt"
	"slices"

	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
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
				f := ownerFinding(x, object, api)
				if x.writers.isControlPlanes(object) {
					f.exempt(byControlPlane)
				}
				findings = append(findings, f)
			}
		}
	}
	return result{findings: findings}
}

func ownerFinding(x *index, object liveObject, api snapshot.API) Finding {
	f := x.upgrade.finding(OwnerReference, api, "the garbage collector cannot find the owner, so the object is never collected")
	f.about(object)
	edit := Edit{Owners: map[snapshot.Type]snapshot.GroupVersion{}}
	for _, owner := range object.Owners {
		if x.upgrade.apiOf(owner.Type) == api {
			detail := fmt.Sprintf("owned by %s %s", owner.Type, owner.Name)
			f.Evidence = append(f.Evidence, Fact{Source: snapshot.SourceObjects, Detail: detail})
			edit.Owners[owner.Type] = snapshot.ParseGroupVersion(f.Replacement)
		}
	}
	switch {
	case f.Replacement == "":
		f.Steps = []Step{f.change("the owner reference", "")}
	case snapshot.ParseGroupVersion(f.Replacement).Group != api.Group && !lifecycle.HasGroup(api.Group):
		// The owner is then another object, with another UID. A reference that has the old one gets its holder collected.
		f.Steps = []Step{{Do: "Once its owner exists as " + f.Replacement + ", point the reference at that object, with its new UID."}}
	default:
		f.Steps = []Step{editStep(x, &f, object, f.change("the owner reference", ", and upgrade whatever set it").Do, edit)}
	}
	return f
}

package readiness

import (
	"fmt"

	"recorder/diff"
	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

// NoSuccessor is the name of a rule.
const NoSuccessor Rule = "no-successor"

var noSuccessorRule = rule{NoSuccessor, "Objects exist of a kind that no version will serve", findNoSuccessor}

// findNoSuccessor finds the objects of a kind that no version will serve.
func findNoSuccessor(x *index) result {
	var findings []Finding
	for object := range x.objects.all {
		if !x.upgrade.endsObjects(object.resource) || x.releases.drop(object.resource) { // crd-deleted names them all at once
			continue
		}
		api := object.resource.At(x.Now.Resources[object.resource].MostStable())
		if api.Version == "" { // it has gone since the scan
			continue
		}
		f := x.upgrade.finding(NoSuccessor, api,
			"no version will serve this kind, so its objects can no longer be read and lose their effect")
		f.about(object)
		f.Evidence = []Fact{{Source: snapshot.SourceObjects, Detail: "the object exists"}}
		for _, write := range object.Writes {
			if !diff.IsComponent(write.Manager) {
				f.Evidence = append(f.Evidence, describeWrite(write))
			}
		}
		for _, gv := range object.versions() {
			f.Evidence = append(f.Evidence, x.calls.on(object.at(gv), object.ObjectName)...)
		}
		f.Steps = []Step{{Do: "Move what it does to another mechanism."}, removal(object)}
		if f.Replacement != "" {
			f.Steps[0].Do = fmt.Sprintf("Create it anew as %s: nothing moves a custom resource to another group.", f.Replacement)
		}
		if optional, ok := optionalVersion(object.resource, x.upgrade.Future.Release.Minor); ok {
			do := fmt.Sprintf("Or switch on %s with the upgrade (--runtime-config).", optional)
			f.Steps = append(f.Steps, Step{Do: do, Remedy: CompareWithSwitchedOn})
		}
		if x.writers.isControlPlanes(object) {
			f.exempt(byControlPlane)
		}
		findings = append(findings, f)
	}
	return result{findings: findings}
}

// endsObjects reports whether a resource's objects end with the target, or with a later release of their operator.
// Only a built-in kind takes its objects along to another group.
func (up *upgrade) endsObjects(id snapshot.ResourceID) bool {
	api := id.At(up.Now.Resources[id].MostStable())
	if drop := up.drops[api]; up.DroppedLater[api] && !drop.Kind.At(drop.Release).Defined() {
		return true
	}
	successor := up.successor(id)
	return successor == nil || successor.Group != id.Group && !lifecycle.HasGroup(id.Group)
}

// optionalVersion finds a version that the target release has, and does not serve by default.
func optionalVersion(id snapshot.ResourceID, release snapshot.Minor) (snapshot.GroupVersion, bool) {
	for _, entry := range lifecycle.Versions(id) {
		if entry.ServedAt(release) {
			return entry.GroupVersion(), true
		}
	}
	return snapshot.GroupVersion{}, false
}

func removal(object liveObject) Step {
	if object.ManagedBy.Deployer != "" {
		return Step{Do: fmt.Sprintf("Remove it from %s before the upgrade.", object.ManagedBy)}
	}
	return Step{Do: "Delete it, and the manifest that it came from:", Run: kubectl("delete", object.resource, object.ObjectName)}
}

package readiness

import (
	"fmt"

	"recorder/diff"
	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

// noSuccessor finds the objects of a kind that no version will serve.
func (a *assessment) noSuccessor() []Finding {
	var findings []Finding
	for object := range a.allObjects() {
		if a.successor(object.resource) != nil {
			continue
		}
		api := object.resource.At(a.now.Resources[object.resource].MostStable())
		if api.Version == "" { // it has gone since the scan
			continue
		}
		f := a.finding(NoSuccessor, api, "no version will serve this kind, so its objects can no longer be read and lose their effect")
		f.about(object)
		f.Evidence = []Fact{{Source: snapshot.SourceObjects, Detail: "the object exists"}}
		for _, write := range object.Writes {
			if !diff.IsComponent(write.Manager) {
				f.Evidence = append(f.Evidence, describeWrite(write))
			}
		}
		for _, gv := range versionsOn(object) {
			f.Evidence = append(f.Evidence, a.calls[callsOn{object.at(gv), object.ObjectName}]...)
		}
		f.Steps = []Step{{Do: "Move what it does to another mechanism."}, removal(object)}
		if optional, ok := a.optionalVersion(object.resource); ok {
			f.Steps = append(f.Steps, Step{Do: fmt.Sprintf(
				"Or switch on %s with the upgrade (--runtime-config), and report with --like on a cluster that has it.", optional)})
		}
		if isControlPlanes(object) {
			f.exempt(byControlPlane)
		}
		findings = append(findings, f)
	}
	return findings
}

// optionalVersion finds a version that the target release has, and does not serve by default.
func (a *assessment) optionalVersion(id snapshot.ResourceID) (snapshot.GroupVersion, bool) {
	for _, entry := range lifecycle.Versions(id) {
		if entry.ServedAt(a.future.Release.Minor) {
			return entry.GroupVersion(), true
		}
	}
	return snapshot.GroupVersion{}, false
}

func removal(object placed) Step {
	if object.ManagedBy.Deployer != "" {
		return Step{Do: fmt.Sprintf("Remove it from %s before the upgrade.", object.ManagedBy)}
	}
	return Step{Do: "Delete it, and the manifest that it came from:", Run: kubectl("delete", object.resource, object.ObjectName)}
}

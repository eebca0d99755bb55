package readiness

import (
	"fmt"

	"recorder/snapshot"
)

// noSuccessor finds the objects of a kind that no version will serve.
func (a *assessment) noSuccessor() []Finding {
	var findings []Finding
	for object := range a.allObjects() {
		api := object.resource.At(a.now.Resources[object.resource].MostStable())
		if api.Version == "" || a.successor(object.resource) != nil {
			continue
		}
		f := a.finding(NoSuccessor, api, "no version will serve this kind, so its objects can no longer be read and lose their effect")
		f.about(object)
		f.Evidence = []Fact{{Source: snapshot.SourceObjects, Detail: "the object exists"}}
		for _, write := range object.Writes {
			f.Evidence = append(f.Evidence, describeWrite(write))
		}
		for _, gv := range versionsOn(object) {
			f.Evidence = append(f.Evidence, a.calls[callsOn{object.at(gv), object.ObjectName}]...)
		}
		f.Steps = []Step{{Do: "Move what it does to another mechanism."}, removal(object)}
		if isControlPlanes(object) {
			f.exempt(byControlPlane)
		}
		findings = append(findings, f)
	}
	return findings
}

func removal(object placed) Step {
	if object.ManagedBy.Deployer != "" {
		return Step{Do: fmt.Sprintf("Remove it from %s before the upgrade.", object.ManagedBy)}
	}
	return Step{Do: "Delete it, and the manifest that it came from:", Run: kubectl("delete", object.resource, object.ObjectName)}
}

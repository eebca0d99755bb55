package readiness

import (
	"time"

	"recorder/snapshot"
)

// lastMoveOfADeployer finds the moves that supersede no managedFields entry. It gives the time of the newest.
func lastMoveOfADeployer(x *index, api snapshot.API, verbs snapshot.Verbs) (moved time.Time) {
	note := func(at time.Time) {
		if at.After(moved) {
			moved = at
		}
	}
	// A patch that changed anything would have left an entry, and only an apply takes its own away again.
	onlyApplies := verbs&snapshot.Writes == snapshot.Patch && !isWrittenAt(x, api)
	for object := range x.objects.all {
		if object.resource != api.ResourceID() {
			continue
		}
		for _, write := range object.Writes {
			if onlyApplies && write.Applied && x.upgrade.succeeds(object.at(write.APIVersion), api) {
				note(write.Time)
			}
			// Helm 3 writes nothing when only the apiVersion changes. Had its release kept the version, that would block.
			if write.APIVersion == api.GroupVersion() && verbs&snapshot.Writes != 0 && x.writers.isLeftToRelease(object, write) {
				note(x.objects.releases[object.key()].Time)
			}
		}
	}
	return moved
}

package manifests

import (
	"encoding/json"

	"recorder/snapshot"
	"recorder/snapshot/files"
)

// addNamedAPIs notes the other APIs that an object names: in references, and in admission rules.
func addNamedAPIs(manifest *snapshot.Manifest, d *files.Document) {
	manifest.References = d.References()
	if d.APIVersion.Group != snapshot.AdmissionGroup {
		return
	}
	// Rules of the wrong shape match nothing, which is how they are then judged.
	if text, err := json.Marshal(d.Object()); err == nil {
		manifest.Admission, _ = snapshot.AdmissionRulesOf(snapshot.ResourceID{}, text)
	}
}

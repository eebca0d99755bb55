package readiness

import (
	"encoding/json"
	"fmt"

	"recorder/snapshot"
)

// mapping is an entry in a mapfile of Helm's mapkubeapis plugin, which replaces one
// text in the stored manifest with another. With no new text, it removes the object.
type mapping struct {
	DeprecatedAPI string `json:"deprecatedAPI"`
	NewAPI        string `json:"newAPI,omitempty"`
	// RemovedInVersion is the Kubernetes release from which the mapping applies.
	RemovedInVersion string `json:"removedInVersion"`
}

// mapStep rewrites a release's stored manifest. It always brings a mapfile: the plugin's own knows no CRD,
// lacks several built-in kinds, and matches only a manifest that has its apiVersion right before its kind.
func (f *Finding) mapStep(release *snapshot.HelmRelease, kind string) Step {
	var mapfile struct {
		Mappings []mapping `json:"mappings"`
	}
	for _, layout := range []string{"apiVersion: %[1]s\nkind: %[2]s\n", "kind: %[2]s\napiVersion: %[1]s\n"} {
		entry := mapping{DeprecatedAPI: fmt.Sprintf(layout, f.API, kind), RemovedInVersion: "v1.0"}
		if f.Replacement != "" {
			entry.NewAPI = fmt.Sprintf(layout, f.Replacement, kind)
		}
		mapfile.Mappings = append(mapfile.Mappings, entry)
	}
	text, _ := json.Marshal(mapfile) // strings always encode
	step := Step{
		Do: "Once the version is gone, rewrite the stored manifest with Helm's mapkubeapis plugin and this mapfile. " +
			"The latest revision must be the deployed one:",
		Run: command("printf", "%s", string(text)) + " | " +
			command("helm", "mapkubeapis", release.Name, "--namespace", release.StoredIn(), "--mapfile", "/dev/stdin"),
	}
	if f.ReplacementPending {
		step.When = During
	}
	return step
}

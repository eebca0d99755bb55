package readiness

import (
	"slices"

	"recorder/snapshot"
	"recorder/snapshot/catalog"
)

// Break is the first release of an operator that is a risk to a cluster.
type Break struct {
	Release catalog.Release `json:"release"`
	// Blockers counts the findings that an upgrade to it would give.
	Blockers int `json:"blockers,omitempty"`
	// APIs are the apiVersions that those are about, and Resources the CRDs.
	APIs      []string `json:"apis,omitempty"`
	Resources []string `json:"resources"`
}

// FirstBreak judges an operator's later releases in turn, and returns the first with a blocker, or nil.
// The input's own target is ignored.
func FirstBreak(input Input, installed catalog.Installation) (*Break, error) {
	for _, target := range installed.Narrowing() {
		input.Target = Target{Operators: []catalog.Target{target}}
		report, err := Assess(input)
		if err != nil {
			return nil, err
		}
		found := Break{Release: target.Release}
		for _, f := range report.Findings {
			gv := snapshot.ParseGroupVersion(f.API)
			id := snapshot.ResourceID{Group: gv.Group, Name: f.Resource}
			isNew := input.Now.Resources[id].Lists(gv.Version) && !isSwitchedOffAlready(input.Now, f, id.At(gv.Version))
			if f.Severity == Blocker && installed.Operator.Kind(id) != nil && isNew {
				found.Blockers++
				found.APIs, found.Resources = append(found.APIs, f.API), append(found.Resources, id.String())
			}
		}
		if found.Blockers > 0 {
			found.APIs, found.Resources = distinct(found.APIs), distinct(found.Resources)
			return &found, nil
		}
	}
	return nil, nil
}

// isSwitchedOffAlready reports whether a finding is on the use of a version that is not served today.
// Two rules need a version only to be listed, so for them its removal from the CRD is still to come.
func isSwitchedOffAlready(now snapshot.Surface, f Finding, api snapshot.API) bool {
	return !now.Serves(api) && f.Rule != StoredVersion && f.Rule != ManagedFields
}

// FirstSchemaBreak returns the first later release with a breaking change to the schema of a kind in use, or nil.
// Whether it hurts depends on the objects, which only that release's CRDs can tell.
func FirstSchemaBreak(input Input, installed catalog.Installation) *Break {
	var first *Break
	for _, doubt := range (catalog.Target{Operator: installed.Operator, Release: installed.Operator.Newest()}).Doubts(input.Now) {
		if doubt.Breaks == (catalog.Release{}) || !inUse(&input, doubt) {
			continue
		}
		if first == nil || first.Release.After(doubt.Breaks) {
			first = &Break{Release: doubt.Breaks}
		}
		if first.Release == doubt.Breaks {
			first.Resources = append(first.Resources, doubt.String())
		}
	}
	return first
}

func distinct(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

package impact

import (
	"slices"

	"recorder/diff/schema/server"
	"recorder/snapshot"
)

// Trial is all that came of running the API server's code on CRDs, objects and manifests.
type Trial struct {
	// Release is the one whose behaviour applied.
	Release snapshot.Minor
	// CRDs are those that would be refused.
	CRDs []RefusedCRD
	// Contents has an entry for each resource whose objects were asked for.
	Contents map[snapshot.ResourceID]*Contents
	// SkipsContents is set if it is accepted that they are not read.
	SkipsContents bool
	// Origin is the surface on which the contents were read, if that is an earlier one than the upgrade starts from.
	Origin *snapshot.Surface
	// Rewrites has the objects that would lose a value if they were written under the installed CRD.
	Rewrites map[snapshot.ResourceID]*Contents
	// Manifests are those that would be refused, or could not be judged.
	Manifests []RefusedManifest
}

// RefusedCRD is a CRD in a file, with its faults, the certain ones first.
type RefusedCRD struct {
	snapshot.ResourceID
	File   string
	Line   int
	Faults []server.Fault
}

// Has reports whether the CRD has a fault of a kind.
func (c RefusedCRD) Has(kind server.FaultKind) bool {
	return slices.ContainsFunc(c.Faults, func(fault server.Fault) bool { return fault.Kind == kind })
}

// RefusedManifest is a custom resource in a file.
type RefusedManifest struct {
	snapshot.Manifest
	Resource   snapshot.ResourceID
	Violations []server.Violation
	// Unjudged is why its schema could not be applied to it.
	Unjudged string
}

// Contents is what a new CRD does to the objects of one resource. Its zero value has seen none.
type Contents struct {
	// Objects counts those that were judged.
	Objects int
	// Affected are the objects that the CRD touches in any way, in order.
	Affected []*Affected
	// Unread names each thing that could not be read or judged, with the reason. Forbidden is set if rights were lacking.
	Unread    []string
	Forbidden bool
	// PrunedIfReplaced is set if the installed CRD keeps unknown fields, and goes on so unless it is replaced.
	PrunedIfReplaced bool
}

// Affected is one object with its outcome.
type Affected struct {
	snapshot.Object
	Outcome
}

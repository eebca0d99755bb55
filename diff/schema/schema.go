// Package schema compares two schemas of a custom resource version and classes each change.
//
// A change is compatible when every object that was valid under the old schema, as stored after
// pruning and defaulting, stays valid and whole under the new one, and clients see the same
// behaviour. Every other change is breaking, and so is one that cannot be decided.
package schema

import "slices"

// Schema is the schema of one version of a custom resource.
type Schema struct {
	// JSON is an apiextensions v1 JSONSchemaProps as encoding/json writes it, or nil for a version
	// with no schema.
	JSON []byte
	// KeepsUnknownFields is the CRD's spec.preserveUnknownFields, which turns pruning off.
	KeepsUnknownFields bool

	parsed value
}

// Prepared returns a schema that is cheaper to compare more than once. Its JSON must not change.
func (s Schema) Prepared() Schema {
	root, _ := s.root() // Compare reports what is wrong with it
	s.parsed = root.value
	return s
}

// Change is one difference between two schemas.
type Change struct {
	// Path names the field, as in .spec.ports[*].name. The root is "." and a map's values are {*}.
	Path     string `json:"path"`
	Detail   string `json:"detail"`
	Breaking bool   `json:"breaking"`
}

// Result is everything that differs between two schemas.
type Result struct {
	// Changes has the breaking changes first, and among them the most telling.
	Changes []Change
	// Descriptions counts the fields whose documentation was edited.
	Descriptions int
}

// Breaking reports whether any change is breaking.
func (r Result) Breaking() bool {
	return slices.ContainsFunc(r.Changes, func(c Change) bool { return c.Breaking })
}

// Empty reports whether the schemas are the same, documentation included.
func (r Result) Empty() bool {
	return len(r.Changes) == 0 && r.Descriptions == 0
}

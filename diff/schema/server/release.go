package server

import (
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apimachinery/pkg/util/version"

	"recorder/snapshot"
)

// The first release in which each behaviour is on by default.
const (
	celRules          snapshot.Minor = 25
	messageExpression snapshot.Minor = 27
	ruleReasons       snapshot.Minor = 28
	appliedDuplicates snapshot.Minor = 29
	ratcheting        snapshot.Minor = 30
	selectableFields  snapshot.Minor = 31
	checkedCABundle   snapshot.Minor = 31
	equalNulls        snapshot.Minor = 34
	checkedNumbers    snapshot.Minor = 36
)

// compatibility is the release whose CEL libraries and formats a server accepts: the one before its own,
// so that it can be rolled back.
func compatibility(release snapshot.Minor) *version.Version {
	return version.MajorMinor(1, uint(release)-1)
}

// dropUnsupported takes out of a schema what a release does not know or has switched off.
func dropUnsupported(schema *apiextensions.JSONSchemaProps, release snapshot.Minor) {
	snapshot.EditSchema(schema, func(node *apiextensions.JSONSchemaProps) {
		if release < celRules {
			node.XValidations = nil
		}
		if release < checkedNumbers && (node.Type == "integer" || node.Type == "number") {
			node.Format = ""
		}
		for i := range node.XValidations {
			rule := &node.XValidations[i]
			if release < messageExpression {
				rule.MessageExpression = ""
			}
			if release < ruleReasons {
				rule.Reason, rule.FieldPath = nil, ""
			}
			if release < ratcheting {
				rule.OptionalOldSelf = nil
			}
		}
	})
}

// unknownFields names the fields of a CRD that a release has not heard of, not even behind a feature gate.
func unknownFields(spec *apiextensions.CustomResourceDefinitionSpec, release snapshot.Minor) []Fault {
	type rule = apiextensions.ValidationRule
	hasRule := func(fits func(rule) bool) bool {
		return slices.ContainsFunc(schemasOf(spec), func(schema *apiextensions.JSONSchemaProps) bool {
			return validation.SchemaHas(schema, func(node *apiextensions.JSONSchemaProps) bool {
				return slices.ContainsFunc(node.XValidations, fits)
			})
		})
	}
	selects := len(spec.SelectableFields) > 0
	for _, version := range spec.Versions {
		selects = selects || len(version.SelectableFields) > 0
	}
	var faults []Fault
	note := func(name string, since snapshot.Minor, used bool) {
		if used && release < since {
			faults = append(faults, Fault{Field: name, Reason: "unknown field before " + since.String(), Kind: UnknownField})
		}
	}
	const rules = "x-kubernetes-validations"
	note(rules, 23, hasRule(func(rule) bool { return true }))
	note(rules+"[*].messageExpression", messageExpression, hasRule(func(r rule) bool { return r.MessageExpression != "" }))
	note(rules+"[*].reason", ruleReasons, hasRule(func(r rule) bool { return r.Reason != nil }))
	note(rules+"[*].fieldPath", ruleReasons, hasRule(func(r rule) bool { return r.FieldPath != "" }))
	note(rules+"[*].optionalOldSelf", 29, hasRule(func(r rule) bool { return r.OptionalOldSelf != nil }))
	note("spec.versions[*].selectableFields", 30, selects)
	return faults
}

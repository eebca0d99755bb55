package readiness

import "recorder/diff"

// SchemaChange is the name of a rule.
const SchemaChange Rule = "schema-change"

var schemaChangeRule = rule{SchemaChange, "A CRD version keeps its name and changes inside", findSchemaChange}

// findSchemaChange never blocks: whether a change hurts depends on the objects.
func findSchemaChange(x *index) result {
	var findings []Finding
	for _, change := range x.definitions.changes {
		if change.Type == diff.MostStableVersion {
			continue
		}
		f := changeFinding(SchemaChange, change, x.objects)
		f.Message = "Changes inside, in ways that keep every valid object valid."
		if change.Breaking {
			f.Severity = Warning
			f.Message = "Keeps its name and changes inside: objects and clients that are valid today may be refused or lose fields."
			f.Steps = []Step{{Do: "Check the manifests and clients that use these fields, " +
				"with `kubectl apply --dry-run=server` on a cluster that has the new CRDs."}}
		}
		findings = append(findings, f)
	}
	return result{findings: findings}
}

package readiness

import (
	"recorder/diff"
	"recorder/diff/schema/impact"
	"recorder/snapshot"
	"slices"
)

// SchemaChange is the name of a rule.
const SchemaChange Rule = "schema-change"

var schemaChangeRule = rule{SchemaChange, "A CRD version keeps its name and changes inside", findSchemaChange}

// findSchemaChange never blocks: the objects that a change hurts have findings of their own.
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
			f.Steps = []Step{{Do: "Check the manifests and programs that use these fields."}}
		}
		if contents := x.contents[change.ResourceID()]; contents != nil && change.Type == diff.Schema && change.Version != "" {
			f.countTouched(change, contents)
		}
		findings = append(findings, f)
	}
	return result{findings: findings}
}

// countTouched adds to the evidence of each change how many objects it touches, and puts those that do first.
func (f *Finding) countTouched(change diff.Change, contents *impact.Contents) {
	counts, whole := contents.Count(change.Details), len(contents.Unread) == 0
	var touching, others []Fact
	settled := whole
	for i, detail := range change.Details {
		fact := f.Evidence[i]
		switch count := counts[i]; {
		case !impact.ShowsInObjects(detail) || detail.Detail == diff.LostFieldSelector:
			settled = settled && !detail.Breaking
		case count > 0:
			fact.Detail += "; touches " + snapshot.Count(count, "object")
			touching = append(touching, fact)
			continue
		case whole:
			fact.Detail += "; touches no object"
		}
		others = append(others, fact)
	}
	f.Evidence = slices.Concat(touching, others)
	switch {
	case !change.Breaking:
	case len(touching) > 0:
		f.Message = "Keeps its name and changes inside, in ways that touch objects."
	case settled:
		f.Severity, f.Steps = Info, nil
		f.Message = "Changes inside, in ways that touch no object in the cluster."
	}
}

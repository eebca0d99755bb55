package readiness

import (
	"slices"

	"recorder/diff/schema/impact"
	"recorder/diff/schema/server"
	"recorder/snapshot"
)

// ObjectInvalid is the name of a rule.
const ObjectInvalid Rule = "object-invalid"

var objectInvalidRule = rule{ObjectInvalid, "An object does not pass the new CRD's validation", findObjectInvalid}

var refusedRequests = map[impact.Request]string{
	impact.Patch:  "Every update is refused, even one that only adds a label",
	impact.Apply:  "Server-side apply is refused, even one that only adds a label",
	impact.Create: "It lives on, but could not be created again or restored from a backup",
}

func findObjectInvalid(x *index) result {
	refused := func(object *impact.Affected) bool { return len(object.Refusals) > 0 }
	findings := make([]Finding, 0, x.contents.count(refused))
	shared := texts{}
	for id, object := range x.contents.affected {
		if !refused(object) {
			continue
		}
		worst := object.Refusals[0]
		f := contentsFinding(ObjectInvalid, id, worst.Version, object)
		if !object.Frozen() {
			f.Severity = Warning
		}
		f.Message = refusedRequests[worst.Request] + ": " + sentence(worst.Violations[0].Cause())
		for _, refusal := range object.Refusals {
			for _, fact := range violationFacts(snapshot.SourceContents, refusal.Violations) {
				if !slices.Contains(f.Evidence, fact) {
					f.Evidence = append(f.Evidence, fact)
				}
			}
		}
		f.Steps = []Step{{
			Do: "Correct these fields in " + whereToEdit(object.ManagedBy) +
				": before the upgrade if today's CRD allows it, or else right after.",
		}}
		shared.shareIn(&f)
		findings = append(findings, f)
	}
	return result{findings: findings}
}

func violationFacts(source snapshot.Source, violations []server.Violation) []Fact {
	facts := make([]Fact, len(violations))
	for i, violation := range violations {
		facts[i] = Fact{Source: source, Detail: violation.String()}
	}
	return facts
}

// sentence ends a text from a schema with a full stop, unless it has one.
func sentence(text string) string {
	if text[len(text)-1] == '.' {
		return text
	}
	return text + "."
}

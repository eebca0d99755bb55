package readiness

import (
	"slices"
	"strings"

	"recorder/snapshot"
)

// ObjectWritten is the name of a rule.
const ObjectWritten Rule = "object-written"

var objectWrittenRule = rule{ObjectWritten, "An object was last written at an API version that is going away", findObjectWritten}

// findObjectWritten finds the objects whose newest write by some manager, or whose
// last-applied manifest, used a version. The object survives; the next apply fails.
func findObjectWritten(x *index) result {
	var findings []Finding
	for object := range x.objects.all {
		for _, gv := range object.versions() {
			api := object.at(gv)
			if !x.upgrade.Standing(api).AtRisk() || x.upgrade.successor(object.resource) == nil {
				continue
			}
			facts, exemption := x.writers.writtenAs(object, gv)
			if len(facts) == 0 {
				continue
			}
			f := x.upgrade.finding(ObjectWritten, api, "the object survives, but re-applying the manifest that wrote it fails")
			f.about(object)
			f.Evidence = slices.Concat(facts, x.calls.on(api, object.ObjectName))
			f.Steps = f.rewriteSteps(object, gv)
			if exemption != "" {
				f.exempt(exemption)
			}
			findings = append(findings, f)
		}
	}
	return result{findings: findings}
}

func (f *Finding) rewriteSteps(object liveObject, gv snapshot.GroupVersion) []Step {
	steps := []Step{f.changeAtSource(object.ManagedBy, f.change("the manifest or program that writes it", ", and apply it again"))}
	if !f.canActNow() {
		return steps
	}
	edits := rewriteEntries(object, gv, f.Replacement)
	if object.LastApplied == gv {
		edits = edits.without("/metadata/annotations/" + strings.ReplaceAll(snapshot.LastAppliedAnnotation, "/", "~1"))
	}
	return append(steps, Step{
		Do:  "If nothing applies it that way any more and the finding stays, clear the old record:",
		Run: edits.on(object),
	})
}

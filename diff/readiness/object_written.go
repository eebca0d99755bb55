package readiness

import (
	"slices"

	"recorder/snapshot"
)

// ObjectWritten is the name of a rule.
const ObjectWritten Rule = "object-written"

var objectWrittenRule = rule{ObjectWritten, "An object was last written at an API version that is going away", findObjectWritten}

// findObjectWritten finds the objects whose newest write by some manager, or whose
// last-applied manifest, used a version. The object survives; the next apply fails.
func findObjectWritten(x *index) result {
	var findings []Finding
	defaults := newDefaults{}
	for object := range x.objects.all {
		for _, gv := range object.versions() {
			api := object.at(gv)
			if !x.upgrade.Standing(api).AtRisk() || x.upgrade.endsObjects(object.resource) {
				continue
			}
			facts, exemption := x.writers.writtenAs(object, gv)
			if len(facts) == 0 {
				continue
			}
			f := x.upgrade.finding(ObjectWritten, api, "the object survives, but re-applying the manifest that wrote it fails")
			f.about(object)
			f.Evidence = slices.Concat(facts, x.calls.on(api, object.ObjectName))
			f.Steps = f.rewriteSteps(x, object, gv, defaults)
			if exemption != "" {
				f.exempt(exemption)
			}
			findings = append(findings, f)
		}
	}
	return result{findings: findings}
}

func (f *Finding) rewriteSteps(x *index, object liveObject, gv snapshot.GroupVersion, defaults newDefaults) []Step {
	change := f.changeAtSource(object.ManagedBy, f.change("the manifest or program that writes it", ", and apply it again"))
	to := snapshot.ParseGroupVersion(f.Replacement)
	hasEntry := slices.ContainsFunc(object.Writes, func(write snapshot.Write) bool { return write.APIVersion == gv })
	// Entries that must move in any case do so first, while the patch still fits them.
	dropped := slices.Contains(droppedEntries(x.upgrade, object), gv)
	if hasEntry && to.Group == gv.Group && (dropped || defaults.between(x, object.resource, gv.Version, to.Version)) {
		return []Step{entriesStep(x, f, object), change}
	}
	if !f.canActNow() {
		return []Step{change}
	}
	edit := Edit{Entries: []Move{{gv, to}}, ForgetsApplied: object.LastApplied == gv}
	forget := editStep(x, f, object, "If nothing applies it that way any more and the finding stays, clear the old record:", edit)
	if forget.Action == nil {
		return []Step{change}
	}
	forget.IfNeeded = true
	return []Step{change, forget}
}

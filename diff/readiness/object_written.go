package readiness

import (
	"slices"
	"strings"

	"recorder/diff"
	"recorder/snapshot"
)

// objectWritten finds the objects whose newest write by some manager, or whose
// last-applied manifest, used a version. The object survives; the next apply fails.
func (a *assessment) objectWritten() []Finding {
	var findings []Finding
	for object := range a.allObjects() {
		for _, gv := range versionsOn(object) {
			api := object.at(gv)
			if !a.fateOf(api).matters() || a.successor(object.resource) == nil {
				continue
			}
			facts, exemption := a.writtenAs(object, gv)
			if len(facts) == 0 {
				continue
			}
			f := a.finding(ObjectWritten, api, "the object survives, but re-applying the manifest that wrote it fails")
			f.about(object)
			f.Evidence, f.Steps = slices.Concat(facts, a.calls[callsOn{api, object.ObjectName}]), f.rewriteSteps(object, gv)
			if exemption != "" {
				f.exempt(exemption)
			}
			findings = append(findings, f)
		}
	}
	return findings
}

// versionsOn lists the versions in an object's managedFields and last-applied manifest.
func versionsOn(object placed) []snapshot.GroupVersion {
	var versions []snapshot.GroupVersion
	if object.LastApplied.Version != "" {
		versions = append(versions, object.LastApplied)
	}
	for _, write := range object.Writes {
		if !slices.Contains(versions, write.APIVersion) {
			versions = append(versions, write.APIVersion)
		}
	}
	return versions
}

// writtenAs gives the evidence that an object was written at a version: that which
// counts, or else that which does not, with the reason.
func (a *assessment) writtenAs(object placed, gv snapshot.GroupVersion) (facts []Fact, exemption string) {
	var live, exempt []Fact
	for _, write := range object.Writes {
		if write.APIVersion != gv || a.isLeftToRelease(object, write) || isSynthetic(write) {
			continue
		}
		if reason := a.writeExemption(object, write); reason != "" {
			exempt, exemption = append(exempt, describeWrite(write)), reason
		} else {
			live = append(live, describeWrite(write))
		}
	}
	if object.LastApplied == gv {
		live = append(live, Fact{Source: snapshot.SourceObjects, Detail: "its last-applied annotation holds a manifest as " + gv.String()})
	}
	switch {
	case len(live) == 0:
		return exempt, exemption
	case diff.IsProviderObject(object.Labels):
		return live, byControlPlane
	}
	return live, ""
}

func (f *Finding) rewriteSteps(object placed, gv snapshot.GroupVersion) []Step {
	steps := []Step{f.changeAtSource(object.ManagedBy, f.change("the manifest or program that writes it", ", and apply it again"))}
	if !f.canActNow() {
		return steps
	}
	edits := rewriteEntries(object, gv, f.Replacement)
	if object.LastApplied == gv {
		edits = edits.without("/metadata/annotations/" + strings.ReplaceAll(snapshot.LastAppliedAnnotation, "/", "~1"))
	}
	return append(steps, Step{Do: "If nothing applies it that way any more and the finding stays, clear the old record:", Run: edits.on(object)})
}

func (a *assessment) writeExemption(object placed, write snapshot.Write) string {
	switch {
	case diff.IsComponent(write.Manager):
		return byControlPlane
	case object.Superseded(write):
		return "superseded: the same manager has since written it at another version"
	case a.chart.replacesManager(write.Manager):
		return byChart
	}
	return ""
}

// isLeftToRelease reports whether the entry is Helm's and the release was read, which knows better.
func (a *assessment) isLeftToRelease(object placed, write snapshot.Write) bool {
	return isHelm(write.Manager) && a.objects.releases[object.key()] != nil
}

// isSynthetic reports whether the API server made the entry up to hold fields of no known writer.
func isSynthetic(write snapshot.Write) bool {
	return write.Manager == "ancient-changes" || write.Manager == "before-first-apply"
}

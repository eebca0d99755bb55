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
			if a.fateOf(object.at(gv)).matters() && a.successor(object.resource) != nil {
				if f, found := a.writtenAs(object, gv); found {
					findings = append(findings, f)
				}
			}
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

func (a *assessment) writtenAs(object placed, gv snapshot.GroupVersion) (Finding, bool) {
	var live, exempt []Fact
	var exemption string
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
	if len(live)+len(exempt) == 0 {
		return Finding{}, false
	}
	f := a.finding(ObjectWritten, object.at(gv), "the object survives, but re-applying the manifest that wrote it fails")
	f.about(object)
	f.Evidence = append(live, a.calls[callsOn{object.at(gv), object.ObjectName}]...)
	f.Steps = f.rewriteSteps(object, gv)
	if len(live) == 0 {
		f.Evidence = exempt
		f.exempt(exemption)
	} else if diff.IsProviderObject(object.Labels) {
		f.exempt(byControlPlane)
	}
	return f, true
}

func (f *Finding) rewriteSteps(object placed, gv snapshot.GroupVersion) []Step {
	steps := []Step{f.changeAtSource(object.ManagedBy, f.change("the manifest or program that writes it", ", and apply it again"))}
	if !f.canActNow() || object.ManagedBy.Deployer != "" {
		return steps
	}
	var commands []string
	if rewrite := rewriteEntries(object, gv, f.Replacement); rewrite != "" {
		commands = append(commands, rewrite)
	}
	if object.LastApplied == gv {
		commands = append(commands, kubectl("annotate", object.resource, object.ObjectName, snapshot.LastAppliedAnnotation+"-"))
	}
	return append(steps, Step{Do: "Or, if nothing applies it that way any more, clear the old record:", Run: strings.Join(commands, " && ")})
}

func (a *assessment) writeExemption(object placed, write snapshot.Write) string {
	switch {
	case diff.IsComponent(write.Manager):
		return byControlPlane
	case object.Superseded(write):
		return "superseded: the same manager has since written it at another version"
	case len(a.Target.Chart) > 0 && slices.ContainsFunc(a.clients, func(c *diff.Client) bool {
		return diff.SameProgram(write.Manager, c.Agent) && !isGeneralTool(c.Agent) && a.isReplaced(c.User)
	}):
		return byChart
	}
	return ""
}

// isNewest reports whether a managedFields entry stands for how its manager writes today.
func (a *assessment) isNewest(object placed, write snapshot.Write) bool {
	return !object.Superseded(write) && !isSynthetic(write) && !a.isLeftToRelease(object, write)
}

// isLeftToRelease reports whether the entry is Helm's and the release was read, which knows better.
func (a *assessment) isLeftToRelease(object placed, write snapshot.Write) bool {
	return isHelm(write.Manager) && a.objects.releases[object.key()] != nil
}

// isSynthetic reports whether the API server made the entry up to hold fields of no known writer.
func isSynthetic(write snapshot.Write) bool {
	return write.Manager == "ancient-changes" || write.Manager == "before-first-apply"
}

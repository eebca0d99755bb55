package readiness

import (
	"fmt"
	"strings"

	"recorder/diff"
	"recorder/snapshot"
)

const byControlPlane = "the control plane is upgraded together with the API server"

// writers decides which of the writes to an object count.
type writers struct {
	objects objectIndex
	chart   chart
}

// writtenAs gives the evidence that an object was written at a version: that which
// counts, or else that which does not, with the reason.
func (w writers) writtenAs(object liveObject, gv snapshot.GroupVersion) (facts []Fact, exemption string) {
	var live, exempt []Fact
	for _, write := range object.Writes {
		if write.APIVersion != gv || w.isLeftToRelease(object, write) || isSynthetic(write) {
			continue
		}
		if reason := w.exemption(object, write); reason != "" {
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

func (w writers) exemption(object liveObject, write snapshot.Write) string {
	switch {
	case diff.IsComponent(write.Manager):
		return byControlPlane
	case object.Superseded(write):
		return "superseded: the same manager has since written it at another version"
	case w.chart.replacesManager(write.Manager):
		return byChart
	}
	return ""
}

// isLeftToRelease reports whether the entry is Helm's and the release was read, which knows better.
func (w writers) isLeftToRelease(object liveObject, write snapshot.Write) bool {
	return isHelm(write.Manager) && w.objects.releases[object.key()] != nil
}

// isHelm reports whether an agent or manager is Helm, or a program that embeds it.
func isHelm(program string) bool { return strings.Contains(strings.ToLower(program), "helm") }

// isSynthetic reports whether the API server made the entry up to hold fields of no known writer.
func isSynthetic(write snapshot.Write) bool {
	return write.Manager == "ancient-changes" || write.Manager == "before-first-apply"
}

func describeWrite(write snapshot.Write) Fact {
	how := "written"
	if write.Applied {
		how = "applied"
	}
	if write.Subresource != "" {
		how = write.Subresource + " " + how
	}
	return Fact{snapshot.SourceObjects, fmt.Sprintf("%s by %s as %s", how, write.Manager, write.APIVersion), write.Time}
}

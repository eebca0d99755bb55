package readiness

import (
	"fmt"
	"slices"
	"strings"

	"recorder/diff"
	"recorder/snapshot"
)

const byControlPlane = "the control plane is upgraded together with the API server"

// writers decides which of the writes to an object count.
type writers struct {
	objects objectIndex
	chart   chart
	log     objectLog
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
			continue
		}
		fact := describeWrite(write)
		if object.Superseded(write) {
			fact.Detail += "; many programs share that name, so its later write may be another's"
		}
		live = append(live, fact)
	}
	if object.LastApplied == gv {
		live = append(live, Fact{Source: snapshot.SourceObjects, Detail: "its last-applied annotation holds a manifest as " + gv.String()})
	}
	switch {
	case len(live) == 0:
		return exempt, exemption
	case w.isProviders(object):
		return live, byControlPlane
	}
	return live, ""
}

func (w writers) exemption(object liveObject, write snapshot.Write) string {
	switch {
	case diff.IsComponent(write.Manager):
		return byControlPlane
	case w.isSuperseded(object, write):
		return "superseded: the same manager has since written it at another version"
	case w.isCharts(object, write):
		return byChart
	}
	return ""
}

// isSuperseded takes a stock name's later write for another program's, unless the audit log
// shows who writes the old version. That client then answers for its own calls.
func (w writers) isSuperseded(object liveObject, write snapshot.Write) bool {
	return object.Superseded(write) && (!diff.IsStockName(write.Manager) || w.log.complete || w.log.authorsOf(object, write).exist())
}

// isCharts reports whether the chart's own operator made the write: by the log if it shows the write, or else by name.
func (w writers) isCharts(object liveObject, write snapshot.Write) bool {
	candidates := w.log.authorsOf(object, write)
	if !candidates.exist() && !diff.IsStockName(write.Manager) {
		return w.chart.programs[diff.Program(write.Manager)]
	}
	if !candidates.exist() && w.log.complete {
		candidates = w.log.namesakesOf(object, write)
	}
	return candidates.charts && !candidates.others
}

// isControlPlanes reports whether the control plane alone writes an object.
func (w writers) isControlPlanes(object liveObject) bool {
	foreign := func(write snapshot.Write) bool { return !diff.IsComponent(write.Manager) }
	return len(object.Writes) > 0 && !slices.ContainsFunc(object.Writes, foreign) || w.isProviders(object)
}

// isProviders reports whether a managed service keeps an object up to date. People copy
// the label along with upstream manifests, so its managers or the log must agree.
func (w writers) isProviders(object liveObject) bool {
	if !diff.HasAddOnLabel(object.Labels) {
		return false
	}
	foreign := func(write snapshot.Write) bool {
		return !diff.IsComponent(write.Manager) && !diff.IsProviderManager(write.Manager)
	}
	return len(object.Writes) > 0 && !slices.ContainsFunc(object.Writes, foreign) || w.log.isProviders(object)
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

// Package usage holds the one list of the sources that say who uses which API version.
// What a scan reads, the rights that it needs, what can be skipped and what a verdict
// must cover all follow from that list. Each source is a subpackage, and judges nothing.
package usage

import (
	"slices"

	"recorder/snapshot"
	"recorder/snapshot/usage/audit"
	"recorder/snapshot/usage/counters"
	"recorder/snapshot/usage/discovery"
	"recorder/snapshot/usage/helm"
	"recorder/snapshot/usage/metrics"
	"recorder/snapshot/usage/objects"
	"recorder/snapshot/usage/source"
)

// sources are in the order in which reports show them.
var sources = []source.Source{
	discovery.Source,
	{Name: snapshot.SourceAudit, Cover: audit.Cover}, // fed in and tallied, so a scan reads nothing
	counters.Source,
	objects.Source,
	helm.Source,
	metrics.Source,
	{Name: snapshot.SourceManifests}, // files that come with a question
	{Name: snapshot.SourceContents},  // the bodies of objects, which only a target can ask for
}

// Names lists every source.
func Names() []snapshot.Source {
	names := make([]snapshot.Source, len(sources))
	for i, source := range sources {
		names[i] = source.Name
	}
	return names
}

// Options narrow a scan, or the question that evidence must cover.
type Options struct {
	// Skip names the sources whose gaps are accepted. A scan leaves them unread, and what is
	// known from them already still counts. Without Helm, no Secret is listed at all.
	Skip []snapshot.Source
	// Namespaces is empty for the whole cluster.
	Namespaces []string
	// Groups, if set, are the only API groups whose objects are listed. Such a scan is not for a history.
	Groups []string
	// Known are records that were read a moment ago. A scan passes them on, and does not read them again.
	Known snapshot.Records
	// Progress, if set, is told how many of the resources have been listed.
	Progress func(done, total int)
}

// Skips reports whether a source is skipped, by its own name or with the one that it is part of.
func (o Options) Skips(name snapshot.Source) bool {
	return slices.Contains(o.Skip, name) || slices.ContainsFunc(sources, func(s source.Source) bool {
		return s.Name == name && s.PartOf != "" && slices.Contains(o.Skip, s.PartOf)
	})
}

func (o Options) request(surface snapshot.Surface) source.Request {
	return source.Request{
		Surface: surface, Namespaces: o.Namespaces, Groups: o.Groups, Secrets: !o.Skips(snapshot.SourceHelm), Progress: o.Progress,
	}
}

// Rights gathers what a scan of the surface needs. A right may stand in it twice.
func Rights(surface snapshot.Surface, options Options) source.Rights {
	var all source.Rights
	for _, source := range sources {
		if source.Rights == nil || options.Skips(source.Name) {
			continue
		}
		rights := source.Rights(options.request(surface))
		all.Paths = append(all.Paths, rights.Paths...)
		all.List = append(all.List, rights.List...)
		all.Watch = append(all.Watch, rights.Watch...)
	}
	return all
}

// Package discovery is the source of the surface. The surface is observed before a
// scan and kept in the timeline, so this source has rights and coverage, and no record.
package discovery

import (
	"fmt"

	"recorder/snapshot"
	"recorder/snapshot/cluster"
	"recorder/snapshot/usage/source"
)

// Source is discovery, with the CRDs behind it.
var Source = source.Source{Name: snapshot.SourceDiscovery, Rights: rights, Cover: cover}

func rights(source.Request) source.Rights {
	return source.Rights{
		Paths: []string{"/api", "/api/*", "/apis", "/apis/*", "/readyz", "/version"},
		List:  []snapshot.ResourceID{cluster.Namespaces.ResourceID()},
		Watch: []snapshot.ResourceID{cluster.CRDs.ResourceID(), cluster.APIServices.ResourceID()},
	}
}

func cover(evidence *snapshot.Evidence) snapshot.Coverage {
	timeline := evidence.Timeline
	if len(timeline.Moments) == 0 {
		return snapshot.NotRecorded(snapshot.SourceDiscovery)
	}
	coverage := snapshot.Coverage{
		State: snapshot.Complete, From: timeline.Moments[0].Time, To: timeline.LastSeen, Detail: "every group and CRD",
	}
	if gaps := timeline.Gaps.Since(evidence.Window.From); len(gaps) > 0 {
		coverage.Detail += fmt.Sprintf("; %s of %s in all", snapshot.Count(len(gaps), "gap"), snapshot.Span(gaps.Duration()))
	}
	if unread := timeline.Newest().Unread; len(unread) > 0 {
		coverage.State, coverage.Unread = snapshot.Partial, unread
		coverage.Detail, coverage.Remedy = "some of it is unknown", snapshot.MendUnread
	}
	return coverage
}
